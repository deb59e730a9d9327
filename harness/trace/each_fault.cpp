// The faults of --faults each.
#include <algorithm>
#include <map>
#include <ranges>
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

// The faults that one call is to meet.
struct Target {
  std::size_t index = 0;
  bool errors = false;
  bool short_write = false;
};

struct Targets {
  std::vector<Target> firsts;
  std::vector<Target> later;  // the most telling first
};

Targets targets_among(const std::vector<Attempt>& attempts) {
  Targets targets;
  // A site's short write is apart from its errors: its first call may ask for a single byte.
  Firsts to_fail;
  Firsts to_shorten;
  std::map<std::pair<std::uint64_t, Family>, std::vector<Target>> by_site;
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    const Attempt& attempt = attempts[i];
    if (attempt.paths.empty() || !attempt.can_fail) continue;
    const bool can_be_short = attempt.family == Family::kWrite && attempt.bytes > 1;
    const Target first{i, to_fail.take(attempt), can_be_short && to_shorten.take(attempt)};
    const Target rest{i, !first.errors, can_be_short && !first.short_write};
    if (first.errors || first.short_write) targets.firsts.push_back(first);
    if (rest.errors || rest.short_write) by_site[{attempt.site, attempt.family}].push_back(rest);
  }
  // The sites take turns, so that a busy one does not use up the limit. Each begins with its last
  // call, since a program often ends otherwise than it goes on.
  for (auto& [site, calls] : by_site) std::rotate(calls.begin(), calls.end() - 1, calls.end());
  for (std::size_t turn = 0; !by_site.empty(); ++turn) {
    for (const auto& [site, calls] : by_site) targets.later.push_back(calls[turn]);
    std::erase_if(by_site, [&](const auto& site) { return site.second.size() == turn + 1; });
  }
  return targets;
}

std::vector<Fault> faults_for(const std::vector<Target>& targets,
                              std::span<const Attempt> attempts) {
  std::vector<Fault> faults;
  for (const auto [index, errors, short_write] : targets) {
    const auto so_far = attempts.first(index + 1);
    for (const int error : errors ? errors_of(so_far.back().family) : std::vector<int>{}) {
      faults.push_back(aimed({.amount = static_cast<std::uint64_t>(error)}, so_far));
    }
    if (short_write) {
      faults.push_back(
          aimed({.kind = Fault::Kind::kShort, .amount = so_far.back().bytes / 2}, so_far));
    }
  }
  return faults;
}

std::set<std::uint64_t> disk_sizes(const std::vector<Attempt>& attempts) {
  std::set<std::uint64_t> sizes;
  for (const Attempt& attempt : attempts) {
    if (attempt.allocated) sizes.insert(*attempt.allocated);
  }
  return sizes;
}

}  // namespace

std::vector<Fault> each_fault(const std::vector<Attempt>& attempts, std::size_t later_calls) {
  auto [targets, later] = targets_among(attempts);
  later.resize(std::min(later.size(), later_calls));
  targets.insert(targets.end(), later.begin(), later.end());
  return faults_for(targets, attempts);
}

std::vector<FaultPlan> each_disturbance(const std::vector<Attempt>& attempts,
                                        std::size_t later_calls) {
  std::vector<FaultPlan> plans;
  for (Fault& fault : each_fault(attempts, later_calls)) plans.push_back({{std::move(fault)}});
  for (const Target& target : targets_among(attempts).firsts) {
    if (!target.errors) continue;
    plans.push_back(
        {{aimed({.kind = Fault::Kind::kKill}, std::span(attempts).first(target.index + 1))}});
  }
  for (const std::uint64_t size : disk_sizes(attempts) | std::views::take(later_calls)) {
    plans.push_back({.disk_full = size, .disk_must_fill = false});
  }
  return plans;
}

std::size_t calls_passed_over(const std::vector<Attempt>& attempts) {
  const auto excess = [](std::size_t count) {
    return std::max(count, kMostLaterCalls) - kMostLaterCalls;
  };
  return std::max(excess(targets_among(attempts).later.size()),
                  excess(disk_sizes(attempts).size()));
}

}  // namespace walcrash::trace
