// Says what was lost, and why the model allows that.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include "walcrash/findings/trace_description.h"
#include "walcrash/search/context.h"

namespace walcrash::findings {

// One part for each kind of loss, as in "directory-sync: rename pg_wal/#".
using Cause = std::set<std::string>;

std::string cause_text(const Cause& cause);

class Explainer {
 public:
  Explainer(const TraceDescription& description, const model::Model& model,
            const sim::Effects& effects)
      : description_(&description), model_(&model), effects_(&effects) {}

  std::string cause_part(sim::EffectId lost) const;
  Cause cause(const search::CheckedState& failing) const;
  // One for each call with a loss.
  std::vector<result::Loss> losses(const search::CheckedState& failing) const;
  // The sync of the trace that forces the effect, if one does.
  std::optional<trace::EventId> forcing_sync(sim::EffectId id) const;

  const TraceDescription& description() const { return *description_; }
  const model::Model& model() const { return *model_; }
  const sim::Effects& effects() const { return *effects_; }

 private:
  const model::Rule* rule_for(const sim::Effect& effect) const;
  std::string part(const sim::Effect& effect) const;
  std::string why(sim::EffectId lost, const sim::CrashPoint& point) const;

  const TraceDescription* description_;
  const model::Model* model_;
  const sim::Effects* effects_;
};

}  // namespace walcrash::findings
