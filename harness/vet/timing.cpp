#include "walcrash/vet/timing.h"

#include <unistd.h>

#include "walcrash/base/error.h"
#include "walcrash/base/scratch.h"
#include "walcrash/scenario/unprivileged.h"

namespace walcrash::vet {

result::Builds<result::Timing> time_in_turns(const result::Builds<const scenario::Scenario*>& sides,
                                             const std::string& directory, unsigned rounds) {
  const scenario::Unprivileged user(sides.baseline->settings.user);
  // The user who runs the workload need not be able to write in the directory itself.
  const uid_t owner = ::geteuid();
  std::shared_ptr<ScratchDir> scratch;
  scenario::as_first_user([&] {
    scratch = {new ScratchDir("time", directory),
               [](ScratchDir* gone) { scenario::as_first_user([&] { delete gone; }); }};
    if (::chown(scratch->path().c_str(), owner, -1) != 0)
      fail_errno("cannot hand over {}", scratch->path());
  });
  result::Builds<result::Timing> times;
  // The first round only warms the caches.
  for (unsigned round = 0; round <= rounds; ++round) {
    for (const bool is_patched : {round % 2 == 0, round % 2 != 0}) {
      const double seconds =
          scenario::time_workload(is_patched ? *sides.patched : *sides.baseline, scratch->path());
      if (round > 0) (is_patched ? times.patched : times.baseline).add(seconds);
    }
  }
  return times;
}

}  // namespace walcrash::vet
