#include "walcrash/sim/state/states.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/stop.h"
#include "walcrash/sim/state/member_view.h"
#include "walcrash/sim/state/state_name.h"

namespace walcrash::sim {
namespace {

struct Parts {
  explicit Parts(StateClass from) : state_class(std::move(from)) {}

  StateClass state_class;
  Prober prober{state_class};
};

// A view that owns its state.
class LoneView : private Parts, public MemberView {
 public:
  explicit LoneView(StateClass from)
      : Parts(std::move(from)), MemberView(state_class, prober, nullptr, nullptr) {}
};

EffectsPtr derive(const TracePtr& trace, const model::Model& model, const Variant& variant) {
  return derive_effects(std::make_shared<Catalog>(trace), model, variant);
}

}  // namespace

std::unique_ptr<View> intact_state(const TracePtr& trace, std::size_t events) {
  StateClass state_class(derive(trace, {}, {}));
  state_class.reset(state_class.effects().point_after(events));
  return std::make_unique<LoneView>(std::move(state_class));
}

std::unique_ptr<View> named_state(const TracePtr& trace, const model::Model& model,
                                  std::string_view name) {
  return std::make_unique<LoneView>(named_class(trace, model, name));
}

StateClass named_class(const TracePtr& trace, const model::Model& model, std::string_view name) {
  const auto require = [&](bool holds) {
    if (!holds) fail("{} is no crash state of this trace under the model {}", name, model.name);
  };
  const StateName parsed = StateName::parse(name);
  for (const AddedSync& sync : parsed.variant.added) require(trace->inodes.has(sync.inode));
  StateClass state_class(derive(trace, model, parsed.variant));
  const auto& points = state_class.effects().points;
  const auto point = std::ranges::find_if(points, [&](const CrashPoint& candidate) {
    return candidate.events == parsed.events && candidate.moment == parsed.moment;
  });
  require(point != points.end());
  state_class.reset(*point);
  for (const EffectId id : parsed.lost) {
    require(index_of(id) < point->issued && state_class.fate(id) != Fate::kKept);
    state_class.fix(id, Fate::kLost);
  }
  return state_class;
}

bool for_each_state(const TracePtr& trace, const model::Model& model, std::uint32_t sector,
                    std::size_t events, const std::function<bool(View&)>& visit) {
  // A step of the way to the current class: the decisions before `next` are kept, and it is lost.
  struct Step {
    std::vector<EffectId> decisions;
    std::size_t next = 0;
  };
  State state(derive(trace, model, {.sector = sector}));
  const CrashPoint point = state.state_class.effects().point_after(events);
  std::vector<Step> way;
  do {
    throw_if_interrupted();
    state.state_class.reset(point);
    for (const auto& [decisions, next] : way) {
      for (std::size_t i = 0; i < next; ++i) state.state_class.fix(decisions[i], Fate::kKept);
      state.state_class.fix(decisions[next], Fate::kLost);
    }
    if (!visit(state.view)) return false;
    way.push_back({state.prober.pin(state.log.take())});
    while (!way.empty() && way.back().next == way.back().decisions.size()) {
      way.pop_back();
      if (!way.empty()) ++way.back().next;
    }
  } while (!way.empty());
  return true;
}

}  // namespace walcrash::sim
