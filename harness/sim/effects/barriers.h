// Applies a model's barrier rules: marks the effects that each sync forces.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "walcrash/sim/effects/subject.h"
#include "walcrash/trace/requests.h"
#include "walcrash/trace/tree.h"

namespace walcrash::sim {

class Barriers {
 public:
  // `names` follows the trace's entries.
  Barriers(const model::Model& model, Effects& effects, const trace::Tree& names,
           const trace::RequestOrder& requests);

  void issue(const Subject& subject);
  // A successful sync, made as `request` if that is one. Returns whether it forced any effect.
  bool sync(const trace::Sync& sync, trace::RequestId request, Moment moment);
  // The effects that it would force directly, were it to return now.
  std::vector<EffectId> reach_of(const trace::Sync& sync, trace::RequestId request);

 private:
  struct Barrier {
    model::Barrier rule;
    // What no such sync has met yet, oldest first. The whole filesystem's is under the root.
    std::unordered_map<InodeId, std::vector<EffectId>> pending;
    std::unordered_set<EffectId> awaiting_two;  // moves of which neither end was synced
  };

  void apply_all(const trace::Sync& sync, trace::RequestId request);
  void apply(Barrier& barrier, const trace::Sync& sync, EffectId covered);
  // Whether the sync comes after the effect, and that is below `covered`.
  bool covers(EffectId id, EffectId covered) const;
  void force_size(const model::Barrier& rule, const trace::Sync& sync, EffectId covered);
  bool lags(EffectId size) const;
  std::optional<EffectId> maker_of(trace::Entry name) const;
  void force_new_path(const model::Barrier& rule, InodeId inode, EffectId covered);
  void force_path(const model::Barrier& rule, InodeId inode, EffectId covered);
  void force(EffectId id);

  Effects* effects_;
  const trace::Tree* names_;
  const trace::RequestOrder* requests_;
  bool lagging_size_;
  std::vector<Barrier> barriers_;
  // Of the sync that is being applied.
  EventId began_{};
  trace::RequestId request_{};
  std::optional<std::vector<EffectId>> reach_;  // if it is only asked about
  Moment moment_ = 0;
  bool forced_any_ = false;
};

}  // namespace walcrash::sim
