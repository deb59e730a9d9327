#include "walcrash/explore/shortfall.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"

namespace walcrash::explore {
namespace {

using End = search::Coverage::End;

constexpr std::size_t kMaxFilesNamed = 3;

std::string finished(const search::Coverage& coverage) {
  if (coverage.losses_below == 0) return "not even the states without a loss were all tried";
  std::string text =
      "all states with up to " + counted(coverage.losses_below - 1, "loss", "losses");
  if (coverage.survivors_below > 0) {
    text += ", and all with up to " + counted(coverage.survivors_below - 1, "survivor") + ",";
  }
  return text + " were tried";
}

std::string multipliers(const search::Coverage& coverage, const findings::TraceDescription& story) {
  std::vector<std::pair<std::uint64_t, sim::InodeId>> ranked;
  ranked.reserve(coverage.waiting_by_inode.size());
  for (const auto& [inode, count] : coverage.waiting_by_inode) ranked.emplace_back(count, inode);
  std::ranges::sort(ranked, std::greater());
  std::vector<std::string> parts;
  for (const auto& [count, inode] :
       std::span(ranked).first(std::min(ranked.size(), kMaxFilesNamed))) {
    parts.push_back(
        fmt::format("{} ({} waiting)", story.last_path(inode), counted(count, "class", "classes")));
  }
  return fmt::format("The states multiply in {}. A check for each file keeps them few.",
                     fmt::join(parts, ", "));
}

}  // namespace

std::vector<std::string> shortfall(const search::Coverage& coverage,
                                   const findings::TraceDescription& story) {
  std::vector<std::string> sentences;
  if (coverage.end != End::kComplete) {
    sentences.push_back(fmt::format(
        "{}: {}.",
        coverage.end == End::kBound ? "The search stopped at --bound" : "The time ran out",
        finished(coverage)));
  }
  if (!coverage.waiting_by_inode.empty()) sentences.push_back(multipliers(coverage, story));
  if (coverage.skipped_states) {
    sentences.emplace_back(
        "Some states were too many to list, such as every size that a file has on its way through "
        "a hole of over 64 MiB, or every content of a reused block.");
  }
  return sentences;
}

std::string unrepaired_note(const search::Coverage& coverage, std::uint32_t sector) {
  return fmt::format(
      "The search went on with the repairs in place. Without them, and with tears at {} bytes, {}.",
      sector, finished(coverage));
}

std::string fine_tears_note(const search::Coverage& coverage) {
  if (coverage.end == End::kComplete && !coverage.skipped_states) {
    return "With tears at 512 bytes, all states were tried too.";
  }
  return fmt::format("With tears at 512 bytes, {}{}.", finished(coverage),
                     coverage.end == End::kOutOfTime ? " when the time ran out" : "");
}

}  // namespace walcrash::explore
