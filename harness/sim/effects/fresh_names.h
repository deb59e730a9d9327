// Finds the renames to which the hazards "passing-name" and "two-step-replace" apply.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "walcrash/sim/effects/effects.h"
#include "walcrash/trace/tree.h"

namespace walcrash::sim {

class FreshNames {
 public:
  struct Hazards {
    bool unlinks_first = false;            // the name that it replaces
    std::optional<InodeId> uncovered;      // who may get that name back instead
    bool skips_replaced = false;           // it does not need the effect that made that name
    bool is_move = false;                  // even within one directory
    std::optional<InodeId> former_holder;  // who may get the old name back
    std::vector<trace::Entry> made_again;  // after an exchange
  };

  // `names` follows the trace's entries.
  FreshNames(const model::Model& model, const trace::Trace& trace, const trace::Tree& names);

  // Call these two before `names` shows the change.
  void changed(trace::Entry entry, EventId event);
  Hazards hazards(const trace::Rename& rename) const;

  // A successful one.
  void synced(const trace::Sync& sync);

 private:
  struct Vacated {
    EventId event{};
    InodeId holder{};
  };

  bool is_file(std::optional<InodeId> inode) const;
  // The inode that last lost this name, unless its directory was synced since.
  std::optional<InodeId> recent_holder(trace::Entry entry) const;
  bool synced_since(InodeId inode, EventId event) const;
  // Whether `target` was made since both the inode at `source` and its directory were last synced.
  bool is_newer(trace::Entry target, trace::Entry source) const;

  const trace::Trace* trace_;
  const trace::Tree* names_;
  bool passing_name_;
  bool two_step_replace_;
  std::map<trace::Entry, EventId> changed_;
  std::map<trace::Entry, Vacated> vacated_;  // when an inode last lost this name
  std::map<InodeId, EventId> synced_;        // when its latest sync began
  std::map<InodeId, EventId> all_synced_;    // the same for each root's whole filesystem
};

}  // namespace walcrash::sim
