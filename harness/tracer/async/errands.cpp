// The part of the tracer that sends a thread on a Detour, and brings it back.
#include <sys/ptrace.h>

#include "walcrash/tracer/async/async_io.h"
#include "walcrash/tracer/tracer.h"

namespace walcrash::tracer {
namespace {

// The kernel's own results for a call that a signal has interrupted.
constexpr std::int64_t kFirstRestart = -516;
constexpr std::int64_t kLastRestart = -512;

}  // namespace

std::optional<Stop> Tracer::start_errand(Task& task) {
  if (!async_) async_ = std::make_unique<AsyncIo>(keeps_back_, refusals_);
  const Tracee tracee = task.tracee;
  Detour detour = async_->enter(tracee, task.call);
  if (!detour.call) {
    detour.answer ? skip(tracee, *detour.answer) : resume(tracee);
    return std::nullopt;
  }
  Registers registers(tracee.tid);
  const int own = task.call.call->number();
  task.call = *detour.call;
  errands_.insert_or_assign(tracee.tid, Errand{std::move(detour), registers, own});
  registers.replace_call(task.call.call->number());
  for (std::size_t i = 0; i < task.call.values.size(); ++i)
    registers.set_argument(i, task.call.values[i]);
  registers.store();
  if (task.call.op() != Op::kAsync && task.call.op() != Op::kHarmless) {
    return Stop{Stop::Kind::kEntry, tracee, task.call};
  }
  resume(tracee);
  return std::nullopt;
}

void Tracer::end_errand(pid_t tid) {
  Errand errand = std::move(errands_.extract(tid).mapped());
  const std::int64_t result = Registers(tid).result();
  if (errand.detour.comes_back) {
    errand.registers.repeat_call(errand.number);
  } else {
    errand.registers.set_result(result);
  }
  errand.registers.store();
  const bool is_interrupted = result >= kFirstRestart && result <= kLastRestart;
  if (!errand.detour.comes_back || !is_interrupted) errand.detour.then(result);
  ::ptrace(PTRACE_CONT, tid, 0, 0);
}

}  // namespace walcrash::tracer
