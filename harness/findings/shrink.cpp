#include "walcrash/findings/shrink.h"

#include <algorithm>
#include <set>

namespace walcrash::findings {
namespace {

using sim::EffectId;
using sim::Fate;
using EffectIds = std::vector<EffectId>;

// The subsets of a few losses are all tried. Of more, only the smallest are.
constexpr std::size_t kFewLosses = 16;
constexpr std::size_t kSubsetsOfFew = 256;
constexpr std::size_t kSubsetsOfMany = 8;

class Shrinker {
 public:
  Shrinker(search::SearchContext& context, search::Failure& failure,
           const std::function<bool(const search::Failure&)>& counts)
      : context_(&context), failure_(&failure), counts_(&counts), state_(&context.states.of(0)) {}

  void run() {
    do {
      keep_by_halves();
    } while (lose_a_subset());
  }

 private:
  sim::StateClass& load(const EffectIds& lost) {
    return context_->pose({failure_->state.check, failure_->state.point, lost}).state->state_class;
  }

  EffectIds all_lost() { return load(failure_->state.lost).lost_in_member(); }

  // Takes the state that loses `lost`, if it fails.
  bool try_losing(EffectIds lost) {
    auto smaller =
        context_->failure_in({failure_->state.check, failure_->state.point, std::move(lost)});
    if (!smaller || (*counts_ && !(*counts_)(*smaller))) return false;
    smaller->state.lost = load(smaller->state.lost).root_losses();
    smaller->rank = failure_->rank;
    *failure_ = std::move(*smaller);
    return true;
  }

  // Keeps `kept` too, and what it needs.
  bool try_keeping(std::span<const EffectId> kept) {
    EffectIds lost = all_lost();
    sim::StateClass& state_class = load({});
    for (const EffectId id : kept) state_class.fix(id, Fate::kKept);
    std::erase_if(lost, [&](EffectId id) { return state_class.fate(id) == Fate::kKept; });
    return try_losing(std::move(lost));
  }

  // Bisects for the oldest loss that the failure needs, keeps all before it, and does the same with
  // what does not follow from that loss. So it takes a logarithm of tries for each one that stays.
  void keep_by_halves() {
    EffectIds needed;
    while (true) {
      EffectIds open = all_lost();
      const sim::StateClass& without_needed = load(needed);
      std::erase_if(open, [&](EffectId id) { return !without_needed.in_member(id); });
      if (open.empty() || try_keeping(open)) return;
      std::size_t can_keep = 0;
      std::size_t cannot_keep = open.size();
      // Where many are needed, the first one often is.
      for (std::size_t count = needed.empty() ? open.size() / 2 : 1; can_keep + 1 < cannot_keep;
           count = (can_keep + cannot_keep) / 2) {
        (try_keeping(std::span(open).first(count)) ? can_keep : cannot_keep) = count;
      }
      needed.push_back(open[can_keep]);
    }
  }

  std::size_t calls_in(const EffectIds& lost) const {
    std::set<trace::EventId> calls;
    for (const EffectId id : lost) calls.insert(context_->effects().effects[id].event);
    return calls.size();
  }

  // Halves miss a smaller failure if states between the two pass. So this searches the classes of
  // states that lose only some of the same, fewest first, for one that spares a whole call.
  bool lose_a_subset() {
    struct Subset {
      EffectIds kept;
      EffectIds lost;
    };
    const EffectIds lost = all_lost();
    const std::size_t calls = calls_in(lost);
    if (calls < 2) return false;
    EffectIds survivors;
    std::ranges::set_difference(load({}).in_flight(), lost, std::back_inserter(survivors));
    std::vector<Subset> waiting(1);
    const std::size_t most = lost.size() <= kFewLosses ? kSubsetsOfFew : kSubsetsOfMany;
    for (std::size_t i = 0; i < waiting.size(); ++i) {
      Subset subset = waiting[i];
      if (calls_in(load(subset.lost).lost_in_member()) == calls) continue;
      if (try_losing(subset.lost)) return true;
      const search::Question question =
          context_->pose({failure_->state.check, failure_->state.point, subset.lost});
      for (const EffectId id : survivors) state_->state_class.fix(id, Fate::kKept);
      for (const EffectId id : subset.kept) state_->state_class.fix(id, Fate::kKept);
      std::vector<sim::Probe> reads;
      context_->ask(question, reads);
      for (const EffectId decision : context_->narrow(*state_, reads)) {
        if (waiting.size() == most) break;
        waiting.emplace_back(subset).lost.push_back(decision);
        subset.kept.push_back(decision);
      }
    }
    return false;
  }

  search::SearchContext* context_;
  search::Failure* failure_;
  const std::function<bool(const search::Failure&)>* counts_;
  sim::State* state_;
};

}  // namespace

void shrink(search::SearchContext& context, search::Failure& failure,
            const std::function<bool(const search::Failure&)>& counts) {
  failure.state.lost = context.pose(failure.state).state->state_class.root_losses();
  Shrinker(context, failure, counts).run();
}

}  // namespace walcrash::findings
