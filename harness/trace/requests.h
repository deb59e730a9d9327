// The order of asynchronous requests. Their changes are in the trace from when they were submitted,
// but nothing may count on one until it is complete.
#pragma once

#include <vector>

#include "walcrash/trace/trace.h"

namespace walcrash::trace {

class RequestOrder {
 public:
  // The trace must outlive it.
  explicit RequestOrder(const Trace& trace);

  // Whether the call of `event` was sure to be done when another began: before the event `began`,
  // and as `request`, if it is one.
  bool is_done(EventId event, EventId began, RequestId request = {}) const;
  // The events of the syncs that succeed in the requests which this one starts after.
  std::vector<EventId> syncs_before(RequestId request) const;

  // Whether a call changes bytes or a name that an unfinished request changes too. Which of the two
  // wins is then the kernel's choice, and the trace has only one.
  std::optional<std::pair<EventId, EventId>> first_conflict() const;

 private:
  const Trace* trace_;
  Table<RequestId, EventId> completions_;
  Table<RequestId, std::vector<EventId>> syncs_;
};

}  // namespace walcrash::trace
