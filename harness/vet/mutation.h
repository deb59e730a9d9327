// Which of a trace's syncs are needed: each is dropped in turn, and the trace is proved again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/result/result.h"
#include "walcrash/scenario/settings.h"
#include "walcrash/sim/state/states.h"

namespace walcrash::vet {

// Syncs that are dropped together: those that one process makes at one call site, on paths that
// differ in numbers alone, each after the same kind of change to its file.
struct SyncGroup {
  std::vector<trace::EventId> syncs;
  // The trace without them, under each model. A violation shows that they are needed, and a proof
  // that they are redundant. Bounded says neither, and is also the verdict of a trial that was not
  // made because the whole trace is a violation.
  std::vector<result::Result> trials;

  // Over all models: unknown if it is neither needed under one nor redundant under all.
  std::optional<bool> needed() const;
};

// Whether one trial shows a need, shows none, or neither.
std::optional<bool> shows_need(const result::Result& trial);

struct Mutation {
  sim::TracePtr trace;
  std::vector<result::Result>
      baseline;                   // the whole trace, under each model; bounded if a trial was
  std::vector<SyncGroup> groups;  // by their first sync
  // In trace order. The trace was proved without all of these at once, under every model.
  std::vector<trace::EventId> removable;
};

std::vector<std::vector<trace::EventId>> group_syncs(const trace::Trace& trace);

// All trials share one time limit, and the checker's remembered answers. With the glob `only`, a
// group is tried only if its first sync, as in "fsync data/log", matches.
Mutation mutate(const scenario::Settings& settings, const sim::TracePtr& trace,
                const std::string& only = {});

}  // namespace walcrash::vet
