#include "walcrash/explore/coverage_text.h"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"

namespace walcrash::explore {
namespace {

using End = search::Coverage::End;

constexpr std::size_t kMaxFilesNamed = 3;

std::string finished(const search::Coverage& coverage) {
  if (coverage.losses_below == 0) return "not even the states without a loss were all tried";
  return fmt::format("all states with up to {} were tried",
                     counted(coverage.losses_below - 1, "loss", "losses"));
}

std::string_view why_it_ended(End end) {
  if (end == End::kBound) return "The search stopped at --bound";
  return end == End::kTooLarge ? "The search stopped short of a proof" : "The time ran out";
}

// An estimate is good to an order of magnitude at best.
std::string roughly(double number) {
  if (number >= 1e6) return fmt::format("10^{:.0f}", std::floor(std::log10(number)));
  const double unit = std::pow(10, std::floor(std::log10(std::max(number, 1.0))));
  return fmt::format("{:.0f}", std::ceil(number / unit) * unit);
}

std::string duration(double seconds) {
  constexpr double kHour = 3600;
  constexpr double kDay = 24 * kHour;
  if (seconds < 2 * kHour) return roughly(seconds) + " s";
  return seconds < 2 * kDay ? fmt::format("{:.0f} hours", seconds / kHour)
                            : roughly(seconds / kDay) + " days";
}

std::string multipliers(const search::Coverage& coverage,
                        const findings::TraceDescription& description) {
  std::vector<std::pair<std::uint64_t, sim::InodeId>> ranked;
  ranked.reserve(coverage.waiting_by_inode.size());
  for (const auto& [inode, count] : coverage.waiting_by_inode) ranked.emplace_back(count, inode);
  std::ranges::sort(ranked, std::greater());
  std::vector<std::string> parts;
  for (const auto& [count, inode] :
       std::span(ranked).first(std::min(ranked.size(), kMaxFilesNamed))) {
    parts.push_back(fmt::format("{} ({} waiting)", description.last_path(inode),
                                counted(count, "class", "classes")));
  }
  return fmt::format("The states multiply in {}. A check for each file keeps them few.",
                     fmt::join(parts, ", "));
}

}  // namespace

std::vector<std::string> coverage_text(const search::Coverage& coverage,
                                       const findings::TraceDescription& description) {
  std::vector<std::string> sentences;
  if (coverage.losses_below > 0 && coverage.end != End::kNotYet) {
    sentences.push_back(fmt::format("{}: {}{}.", why_it_ended(coverage.end), finished(coverage),
                                    coverage.random_states > 0
                                        ? ", and " + counted(coverage.random_states, "random state")
                                        : ""));
  } else if (coverage.end != End::kNotYet) {
    const auto next = static_cast<result::Rung>(static_cast<int>(coverage.covered) + 1);
    sentences.push_back(fmt::format("{} before the rung {} was finished.",
                                    why_it_ended(coverage.end),
                                    rung_name(std::min(next, result::Rung::kAll))));
  }
  if (coverage.too_large) sentences.push_back(estimate_text(*coverage.too_large));
  if (!coverage.waiting_by_inode.empty()) sentences.push_back(multipliers(coverage, description));
  if (coverage.skipped_states) {
    sentences.emplace_back(
        "Some states were too many to list, such as every size that a file has on its way through "
        "a hole of over 64 MiB, or every content of a reused block.");
  }
  return sentences;
}

std::string estimate_text(const search::Estimate& estimate) {
  return fmt::format(
      "A proof will not fit in the time: it is estimated to take {} more classes of states, and "
      "{}, "
      "or more.",
      roughly(estimate.classes), duration(estimate.seconds));
}

std::string fine_tears_text(const search::Coverage& coverage) {
  if (coverage.covered == result::Rung::kAll)
    return "With tears at 512 bytes, all states were tried too.";
  return fmt::format("With tears at 512 bytes, {}{}.", finished(coverage),
                     coverage.end == End::kOutOfTime
                         ? " when the time ran out. With --sector 4096, that pass is left out"
                         : "");
}

}  // namespace walcrash::explore
