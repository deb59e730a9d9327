#include "walcrash/vet/sequence.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"

namespace walcrash::vet {
namespace {

using result::SequenceLine;
using Side = SequenceLine::Side;
using Lines = std::span<const std::string>;

constexpr std::size_t kLongestPeriod = 12;
// Beyond this many pairs of lines, the stretch that differs is shown as replaced.
constexpr std::size_t kMostPairs = std::size_t{1} << 24U;

std::string shape_of(const result::Call& call) {
  return call.path.empty() ? mask_numbers(call.text) : call.kind + " " + mask_numbers(call.path);
}

// Folds each stretch that repeats with a period of up to `longest` lines.
std::vector<std::string> fold(Lines lines, std::size_t longest) {
  std::vector<std::string> folded;
  while (!lines.empty()) {
    std::size_t period = 1;
    std::size_t times = 1;
    for (std::size_t length = 1; length <= std::min(longest, lines.size() / 2); ++length) {
      const auto end = std::ranges::mismatch(lines.subspan(length), lines).in1;
      const std::size_t repeats =
          1 + static_cast<std::size_t>(end - lines.subspan(length).begin()) / length;
      if (repeats > 1 && repeats * length > times * period) {
        period = length;
        times = repeats;
      }
    }
    const std::string unit = fmt::to_string(fmt::join(lines.first(period), ", "));
    if (times == 1) {
      folded.push_back(unit);
    } else {
      folded.push_back(fmt::format("{} x {}", times, period == 1 ? unit : "(" + unit + ")"));
    }
    lines = lines.subspan(period * times);
  }
  return folded;
}

std::vector<std::string> folded_shapes(scenario::Calls calls) {
  std::vector<std::string> lines;
  lines.reserve(calls.size());
  for (const result::Call& call : calls) {
    if (call.kind != "fault" && call.kind != "completion") lines.push_back(shape_of(call));
  }
  return fold(fold(lines, 1), kLongestPeriod);
}

void append(std::vector<SequenceLine>& diff, Side side, Lines lines) {
  for (const std::string& line : lines) diff.push_back({side, line});
}

// By the longest common subsequence.
void append_difference(std::vector<SequenceLine>& diff, Lines old, Lines now) {
  std::size_t i = 0;
  std::size_t j = 0;
  if (old.size() * now.size() <= kMostPairs) {
    // How many lines old[a...] and now[b...] have in common.
    std::vector<std::uint16_t> table((old.size() + 1) * (now.size() + 1));
    const auto common = [&](std::size_t a, std::size_t b) -> std::uint16_t& {
      return table[(a * (now.size() + 1)) + b];
    };
    for (std::size_t a = old.size(); a-- > 0;) {
      for (std::size_t b = now.size(); b-- > 0;) {
        common(a, b) = old[a] == now[b] ? static_cast<std::uint16_t>(common(a + 1, b + 1) + 1)
                                        : std::max(common(a + 1, b), common(a, b + 1));
      }
    }
    while (i < old.size() && j < now.size()) {
      if (old[i] == now[j]) {
        diff.push_back({Side::kBoth, old[i++]});
        ++j;
      } else if (common(i + 1, j) >= common(i, j + 1)) {
        diff.push_back({Side::kBaseline, old[i++]});
      } else {
        diff.push_back({Side::kPatched, now[j++]});
      }
    }
  }
  append(diff, Side::kBaseline, old.subspan(i));
  append(diff, Side::kPatched, now.subspan(j));
}

std::vector<SequenceLine> changes_with_context(const std::vector<SequenceLine>& diff) {
  const auto changed = [&](std::size_t i) {
    return i < diff.size() && diff[i].side != Side::kBoth;
  };
  std::vector<SequenceLine> shown;
  bool skipped = false;
  for (std::size_t i = 0; i < diff.size(); ++i) {
    const bool near = changed(i) || changed(i + 1) || (i > 0 && changed(i - 1));
    if (near && skipped && !shown.empty()) shown.push_back({Side::kGap, {}});
    if (near) shown.push_back(diff[i]);
    skipped = !near;
  }
  return shown;
}

using CallList = std::vector<result::Call>;

CallList without(const std::set<std::string>& shapes, scenario::Calls calls) {
  CallList rest;
  std::ranges::copy_if(calls, std::back_inserter(rest), [&](const result::Call& call) {
    return call.kind != "fault" && !shapes.contains(shape_of(call));
  });
  return rest;
}

// Takes shapes out until the runs agree on the order of all the others: at each place where two
// differ, both, but for a mark.
void add_unsteady_order(const Runs& runs, std::set<std::string>& unsteady) {
  for (const CallList& other : runs) {
    while (true) {
      const CallList ours = without(unsteady, runs.front());
      const CallList theirs = without(unsteady, other);
      const auto [a, b] = std::ranges::mismatch(ours, theirs, {}, shape_of, shape_of);
      if (a == ours.end() || b == theirs.end()) break;
      if (a->kind != "mark" || b->kind == "mark") unsteady.insert(shape_of(*a));
      if (b->kind != "mark") unsteady.insert(shape_of(*b));
    }
  }
}

}  // namespace

void compare_steady_calls(const result::Builds<Runs>& runs, result::ScenarioReview& review) {
  // How often each shape comes in each run.
  std::map<std::string, result::Builds<std::vector<std::int64_t>>> counts;
  for (const auto side : {&result::Builds<Runs>::baseline, &result::Builds<Runs>::patched}) {
    for (std::size_t i = 0; i < (runs.*side).size(); ++i) {
      for (const result::Call& call : (runs.*side)[i]) {
        auto& [old, now] = counts[shape_of(call)];
        old.resize(runs.baseline.size());
        now.resize(runs.patched.size());
        ++(side == &result::Builds<Runs>::baseline ? old : now)[i];
      }
    }
  }
  std::set<std::string> unsteady;
  std::set<std::string> within_noise;
  for (const auto& [shape, count] : counts) {
    const auto old = std::ranges::minmax(count.baseline);
    const auto now = std::ranges::minmax(count.patched);
    const std::int64_t noise = std::max(old.max - old.min, now.max - now.min);
    if (noise > 0) unsteady.insert(shape);
    if (std::max(old.min - now.max, now.min - old.max) <= noise) within_noise.insert(shape);
  }
  std::erase_if(review.counts,
                [&](const result::CallCount& one) { return within_noise.contains(one.call); });
  add_unsteady_order(runs.baseline, unsteady);
  add_unsteady_order(runs.patched, unsteady);
  review.sequence = compare_sequences(without(unsteady, runs.baseline.front()),
                                      without(unsteady, runs.patched.front()));
}

std::vector<result::CallCount> compare_counts(scenario::Calls baseline, scenario::Calls patched) {
  std::map<std::string, result::Builds<std::uint64_t>> all;
  for (const result::Call& call : baseline) {
    if (!call.path.empty()) ++all[shape_of(call)].baseline;
  }
  for (const result::Call& call : patched) {
    if (!call.path.empty()) ++all[shape_of(call)].patched;
  }
  std::vector<result::CallCount> counts;
  for (const auto& [call, count] : all) {
    if (count.baseline != count.patched) counts.push_back({call, count});
  }
  return counts;
}

std::vector<SequenceLine> compare_sequences(scenario::Calls baseline, scenario::Calls patched) {
  const std::vector<std::string> old = folded_shapes(baseline);
  const std::vector<std::string> now = folded_shapes(patched);
  const auto [old_start, now_start] = std::ranges::mismatch(old, now);
  const auto [old_end, now_end] = std::mismatch(old.rbegin(), std::reverse_iterator(old_start),
                                                now.rbegin(), std::reverse_iterator(now_start));
  std::vector<SequenceLine> diff;
  append(diff, Side::kBoth, {old.begin(), old_start});
  append_difference(diff, {old_start, old_end.base()}, {now_start, now_end.base()});
  append(diff, Side::kBoth, {old_end.base(), old.end()});
  return changes_with_context(diff);
}

}  // namespace walcrash::vet
