// A trace under a model, with what the parts of an audit all ask of it.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/audit/audit.h"
#include "walcrash/sim/effects/effects.h"
#include "walcrash/trace/tree.h"

namespace walcrash::audit {

using sim::EffectId;
using trace::EventId;
using trace::InodeId;

// What the calls of one group share.
struct CallSite {
  trace::SiteId site{};
  std::size_t action = 0;  // the index in trace::Action
  trace::NameId call{};
  std::string process;
  std::string path;  // with its numbers masked, and only if the trace does not know the site

  auto operator<=>(const CallSite&) const = default;
};

class AuditedTrace {
 public:
  AuditedTrace(const sim::TracePtr& trace, const model::Model& model,
               std::vector<std::string> ignore);

  const trace::Trace& trace() const { return effects_->trace(); }
  const sim::Effects& effects() const { return *effects_; }
  const model::Model& model() const { return *model_; }

  // How many barriers have returned before the event.
  sim::Moment moment_at(EventId event) const {
    return effects_->boundaries[index_of(event)].moment;
  }
  // The barrier after which a crash cannot show the effect lost: it is forced, or a later one on
  // its cell is.
  sim::Moment settled_by(EffectId id) const { return settled_[id]; }
  // Those that the call itself makes on cells.
  std::vector<EffectId> changes_of(EventId event) const;

  // From the event that gives the inode its first name up to the one that takes its last. At other
  // times it is out of every reader's reach, unless a change of names is itself in flight.
  struct Life {
    EventId begin{};
    EventId end = sim::kNone<EventId>;
  };
  Life life_of(InodeId inode) const { return lives_[inode]; }

  // An inode goes by the names that it has last, since a file is often written under another.
  bool is_ignored(InodeId inode) const;
  bool is_ignored(const sim::Cell& cell) const;

  CallSite site_of(EventId event, InodeId subject) const;

 private:
  void follow_names();
  bool is_ignored(trace::Entry entry) const;

  const model::Model* model_;
  sim::EffectsPtr effects_;
  trace::Recording ignoring_;
  trace::Tree last_names_;
  Table<InodeId, Life> lives_;
  Table<EffectId, sim::Moment> settled_;
  mutable Table<InodeId, std::optional<bool>> ignored_;
};

// A call that has only its number so far.
inline result::Call numbered(EventId event) {
  return {.number = index_of(event) + 1};
}

// The three parts, each in the file of its name. Their calls are only numbered.
void find_open_promises(const AuditedTrace& audited, Audit& audit);
std::vector<SiteCalls> find_early_renames(const AuditedTrace& audited);
std::vector<IdleSyncs> find_idle_syncs(const AuditedTrace& audited);

}  // namespace walcrash::audit
