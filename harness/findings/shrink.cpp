#include "walcrash/findings/shrink.h"

#include <algorithm>
#include <ranges>

namespace walcrash::findings {
namespace {

// Each step of `keep_one_call` may cost a checker run, and a chain of calls may be long.
constexpr unsigned kMaxCallsKept = 64;
constexpr std::size_t kMaxLaterTried = 32;

void keep_only_roots(search::SearchContext& inquiry, search::Case& which) {
  which.lost = inquiry.pose(which).state->choice.root_losses();
}

// Tries without half of the losses, then without each quarter, and so on. Keeping an effect can
// make another loss matter or cease to, so the last size is repeated until nothing goes.
void drop_losses(search::SearchContext& inquiry, search::Case& failing) {
  for (std::size_t size = (failing.lost.size() + 1) / 2; size > 0;) {
    const std::size_t before = failing.lost.size();
    for (std::size_t at = 0; at < failing.lost.size();) {
      search::Case trial = failing;
      const auto first = trial.lost.begin() + static_cast<std::ptrdiff_t>(at);
      trial.lost.erase(first, first + std::min<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(size),
                                                               trial.lost.end() - first));
      if (inquiry.fails(trial)) {
        failing = std::move(trial);
      } else {
        at += size;
      }
    }
    if (size > 1 || failing.lost.size() == before) size = size == 1 ? 0 : (size + 1) / 2;
  }
}

// A lost call may matter only through later calls that need it. Then those are the losses.
bool keep_one_call(search::SearchContext& inquiry, search::Case& failing) {
  const auto& effects = inquiry.effects().effects;
  const std::vector<sim::EffectId> all = inquiry.pose(failing).state->choice.lost_in_member();
  for (const sim::EffectId root : failing.lost) {
    search::Case trial{failing.check, failing.point, all};
    std::erase_if(trial.lost,
                  [&](sim::EffectId id) { return effects[id].event == effects[root].event; });
    if (trial.lost.empty() || !inquiry.pose(trial).state->choice.in_member(root)) continue;
    if (!inquiry.fails(trial)) continue;
    keep_only_roots(inquiry, trial);
    drop_losses(inquiry, trial);
    if (trial.lost.size() > failing.lost.size()) continue;
    failing = std::move(trial);
    return true;
  }
  return false;
}

// Keeping the first call of a chain may mend the state, while keeping more of it does not. So this
// tries the later losses, last first, each in the place of a root.
bool lose_later(search::SearchContext& inquiry, search::Case& failing) {
  const auto& effects = inquiry.effects().effects;
  const std::vector<sim::EffectId> all = inquiry.pose(failing).state->choice.lost_in_member();
  for (std::size_t i = 0; i < failing.lost.size(); ++i) {
    const sim::EffectId root = failing.lost[i];
    for (const sim::EffectId later : all | std::views::reverse | std::views::take(kMaxLaterTried)) {
      if (effects[later].event <= effects[root].event) break;
      search::Case trial = failing;
      trial.lost[i] = later;
      if (!inquiry.pose(trial).state->choice.in_member(root) || !inquiry.fails(trial)) continue;
      keep_only_roots(inquiry, trial);
      drop_losses(inquiry, trial);
      failing = std::move(trial);
      return true;
    }
  }
  return false;
}

}  // namespace

search::Case shrink(search::SearchContext& inquiry, search::Case failing) {
  try {
    keep_only_roots(inquiry, failing);
    drop_losses(inquiry, failing);
    for (unsigned kept = 0; kept < kMaxCallsKept; ++kept) {
      if (!keep_one_call(inquiry, failing) && !lose_later(inquiry, failing)) break;
    }
  } catch (const search::OutOfTime&) {
    return failing;
  }
  return failing;
}

}  // namespace walcrash::findings
