// Crash states by name and by enumeration, for callers that do not search.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "walcrash/model/model.h"
#include "walcrash/sim/view.h"
#include "walcrash/trace/trace.h"

namespace walcrash::sim {

using TracePtr = std::shared_ptr<const trace::Trace>;

// The state after the first `events` events, with nothing lost.
std::unique_ptr<View> intact_state(const TracePtr& trace, std::size_t events);

// The state that a finding names. Throws Error if it is no crash state of this trace and model.
std::unique_ptr<View> named_state(const TracePtr& trace, const model::Model& model,
                                  std::string_view name);

// The same as a class of which it is the member.
class StateClass;
StateClass named_class(const TracePtr& trace, const model::Model& model, std::string_view name);

// Calls `visit` for the crash states at the moment when exactly the first `events` events have
// happened, for tears at `sector` bytes, until it returns false. What `visit` reads prunes the
// enumeration: each possible outcome of its reads comes at least once, not each state. A visitor
// that stops reading at the first mismatch therefore tests quickly whether a tree is allowed.
// Returns false if `visit` did.
bool for_each_state(const TracePtr& trace, const model::Model& model, std::uint32_t sector,
                    std::size_t events, const std::function<bool(View&)>& visit);

}  // namespace walcrash::sim
