// The faults of --faults each.
#include <algorithm>
#include <map>
#include <set>

#include "walcrash/base/text.h"
#include "walcrash/trace/fault.h"

namespace walcrash::trace {
namespace {

// One site serves many files in a shell or an interpreter. Random names must not multiply the runs.
constexpr std::size_t kPatternsPerSite = 8;

std::vector<int> errors_of(Family family) {
  switch (family) {
    case Family::kWrite: return {ENOSPC, EIO};
    case Family::kFsync:
    case Family::kUnlink:
    case Family::kTruncate:
    case Family::kChmod: return {EIO};
    default: return {ENOSPC};
  }
}

// Aims `fault` at the last of `attempts`. It goes by the site where that is known, since the next
// run may choose other names.
Fault aimed(Fault fault, std::span<const Attempt> attempts) {
  const Attempt& target = attempts.back();
  const auto count_matches = [&] {
    return static_cast<std::uint64_t>(std::ranges::count_if(
        attempts, [&](const Attempt& attempt) { return matches(fault, attempt); }));
  };
  fault.family = target.family;
  fault.glob = literal_glob(target.paths.back());
  fault.nth = count_matches();
  if (target.site == 0) return fault;
  fault.shown = option_text(fault);
  fault.glob = "*";
  fault.site = target.site;
  fault.nth = count_matches();
  return fault;
}

// Picks the first call of each site on each pattern of names.
class Firsts {
 public:
  bool take(const Attempt& attempt) {
    std::set<std::string>& seen = patterns_[{attempt.site, attempt.family}];
    return (attempt.site == 0 || seen.size() < kPatternsPerSite) &&
           seen.insert(mask_numbers(attempt.paths.back())).second;
  }

 private:
  std::map<std::pair<std::uint64_t, Family>, std::set<std::string>> patterns_;
};

}  // namespace

std::vector<Fault> each_fault(const std::vector<Attempt>& attempts) {
  std::vector<Fault> faults;
  // A site's short write is apart from its errors: its first call may ask for a single byte.
  Firsts to_fail;
  Firsts to_shorten;
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    const Attempt& attempt = attempts[i];
    if (attempt.paths.empty()) continue;
    const auto so_far = std::span(attempts).first(i + 1);
    if (to_fail.take(attempt)) {
      for (const int error : errors_of(attempt.family)) {
        faults.push_back(aimed({.amount = static_cast<std::uint64_t>(error)}, so_far));
      }
    }
    if (attempt.family == Family::kWrite && attempt.bytes > 1 && to_shorten.take(attempt)) {
      faults.push_back(aimed({.kind = Fault::Kind::kShort, .amount = attempt.bytes / 2}, so_far));
    }
  }
  return faults;
}

std::size_t calls_passed_over(const std::vector<Attempt>& attempts) {
  Firsts firsts;
  std::size_t count = 0;
  for (const Attempt& attempt : attempts) {
    if (!attempt.paths.empty() && !firsts.take(attempt)) ++count;
  }
  return count;
}

}  // namespace walcrash::trace
