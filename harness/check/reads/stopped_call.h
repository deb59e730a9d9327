#pragma once

#include <cstdint>
#include <optional>

#include "walcrash/tracer/descriptors.h"
#include "walcrash/tracer/tracer.h"

namespace walcrash::check {

// A checker's call, stopped at its entry until it is released.
class StoppedCall {
 public:
  StoppedCall(tracer::Tracer& tracer, const tracer::Stop& stop) : tracer_(&tracer), stop_(stop) {}

  const tracer::Tracee& tracee() const { return stop_.tracee; }
  const tracer::Invocation& args() const { return stop_.call; }
  std::string_view name() const { return stop_.call.call->name; }

  // At most one of these three may come before `release`.

  // Makes the call while no other trapped call can begin. It must not wait for another tracee.
  // Nothing if the tracee did not live to see the result.
  std::optional<std::int64_t> finish() { return result_ = tracer_->finish(tracee()); }
  // The call is not made.
  void answer(std::int64_t result) { answer_ = result; }
  // Moves the position of the call's descriptor instead, and answers with `result`.
  void seek_instead(const tracer::Descriptor& descriptor, std::uint64_t position,
                    std::int64_t result);

  // What `finish` returned, if it was called.
  std::optional<std::int64_t> result() const { return result_; }
  void release();

 private:
  tracer::Tracer* tracer_;
  tracer::Stop stop_;
  std::optional<std::int64_t> answer_;
  std::optional<std::int64_t> result_;
};

}  // namespace walcrash::check
