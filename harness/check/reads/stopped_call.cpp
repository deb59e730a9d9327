#include "walcrash/check/reads/stopped_call.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "walcrash/tracer/machine.h"

namespace walcrash::check {

void StoppedCall::seek_instead(const tracer::Descriptor& descriptor, std::uint64_t position,
                               std::int64_t result) {
  if (descriptor.shared) {
    const off_t sought = ::lseek(descriptor.file.fd.get(), static_cast<off_t>(position), SEEK_SET);
    return answer(sought < 0 ? -errno : result);
  }
  tracer::Registers entry(tracee().tid);
  entry.replace_call(SYS_lseek);
  entry.set_argument(1, position);
  entry.set_argument(2, SEEK_SET);
  entry.store();
  const auto sought = finish();
  if (!sought) return;
  tracer::Registers exit(tracee().tid);
  exit.set_argument(1, args().values[1]);
  exit.set_argument(2, args().values[2]);
  exit.set_result(*sought < 0 ? *sought : result);
  exit.store();
}

void StoppedCall::release() {
  if (answer_) {
    tracer_->skip(tracee(), *answer_);
  } else {
    tracer_->resume(tracee());
  }
}

}  // namespace walcrash::check
