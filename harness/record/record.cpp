#include "walcrash/record/record.h"

#include <malloc.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <set>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/process.h"
#include "walcrash/base/text.h"
#include "walcrash/record/calls/held_call.h"
#include "walcrash/record/server/running_server.h"
#include "walcrash/trace/describe.h"
#include "walcrash/trace/validate.h"
#include "walcrash/tracer/activity.h"

namespace walcrash::record {
namespace {

constexpr std::size_t kLongTrace = 50'000;
constexpr std::uint64_t kShownErrorBytes = 2000;

void handle(Recorder& recorder, const tracer::Stop& stop, std::optional<trace::Permit> decided) {
  recorder.requests.log_completions();
  recorder.output.drain();
  const tracer::Tracee& tracee = stop.tracee;
  if (stop.kind == tracer::Stop::Kind::kEntry) {
    HeldCall call(recorder, stop, decided);
    dispatch(call);
    call.release();
  } else if (stop.kind == tracer::Stop::Kind::kReturn) {
    on_sync_return(recorder, stop);
  } else if (stop.kind != tracer::Stop::Kind::kTick) {
    recorder.delayed.erase(tracee.tid);
    recorder.gate.forget(tracee.tid);
    recorder.syncing.erase(tracee.tid);
    recorder.printers.erase(tracee.tid);
    recorder.descriptors.forget(tracee.tid);
    if (tracee.tid == tracee.pid)
      recorder.origins.forget(tracee.pid, stop.kind == tracer::Stop::Kind::kGone);
    if (recorder.status() == 0) recorder.log_exit({});
  }
}

void wake_one(Recorder& recorder) {
  if (const pid_t held = recorder.gate.held();
      held != 0 && recorder.gate.watch(recorder.delayed.size() > 1)) {
    recorder.delayed.at(held).due = Deadline::after(0);
  }
  const auto due = std::ranges::find_if(
      recorder.delayed, [](const auto& entry) { return entry.second.due.passed(); });
  if (due == recorder.delayed.end()) return;
  const Delayed delayed = recorder.delayed.extract(due).mapped();
  handle(recorder, delayed.stop, delayed.permit);
}

// To follow a sentence.
std::string errors_printed(const Recorder& recorder) {
  const std::string tail = recorder.errors ? read_tail(recorder.errors.get(), kShownErrorBytes,
                                                       "the workload's standard error")
                                           : "";
  return tail.empty() ? "" : fmt::format(". It printed:\n{}", trim(tail));
}

// Empty if there is none.
std::string refusals_text(Recorder& recorder) {
  const std::set<std::string>& refusals = recorder.tracer.refusals();
  if (refusals.empty()) return {};
  return fmt::format(
      "walcrash answered in the kernel's place, so the program may have taken another path than it "
      "does alone: {}.",
      fmt::join(refusals, "; "));
}

[[noreturn]] void report_failure(const Recorder& recorder, int status) {
  std::string how = fmt::format("exited with status {}", WEXITSTATUS(status));
  if (WIFSIGNALED(status)) {
    how = fmt::format("was killed by signal {} ({})", WTERMSIG(status),
                      ::strsignal(WTERMSIG(status)));
  }
  std::string notes;
  for (const std::string& warning : recorder.writer.trace().recording.warnings) {
    notes += warning + " ";
  }
  fail("the workload failed: {} {}. {}It must succeed when nothing crashes{}",
       recorder.options.command.front(), how, notes, errors_printed(recorder));
}

// Whether one of them will go on by itself: it computes, or waits for its time. A server has a
// socket and waits to be asked, though with a timeout.
bool will_go_on(const std::vector<tracer::Tracee>& tracees) {
  const bool is_server = std::ranges::any_of(
      tracees, [](const tracer::Tracee& tracee) { return tracer::wakers_of(tracee).socket; });
  return std::ranges::any_of(tracees, [&](const tracer::Tracee& tracee) {
    const tracer::Activity now = tracer::activity_of(tracee);
    return now.state == tracer::Activity::State::kBusy || now.only_sleeps ||
           (now.timeout && !is_server);
  });
}

// The processes that outlive the workload's own. Made when that has ended.
class Stragglers {
 public:
  // Kills them if their time is over, and notes in the trace what that may have cut short.
  bool cut_off(Recorder& recorder) {
    trace::Trace& trace = recorder.writer.trace();
    if (trace.events.size() != events_ || !recorder.syncing.empty() || !recorder.delayed.empty()) {
      idle_ = Deadline::after(kIdleSeconds);
    }
    events_ = trace.events.size();
    if (!idle_.or_sooner(longest_).passed() || !recorder.tracer.runs(*recorder.workload))
      return false;

    std::set<std::string> names;
    const std::vector<tracer::Tracee> left = recorder.tracer.tracees(*recorder.workload);
    for (const tracer::Tracee& tracee : left) names.insert(tracee.name());
    const bool busy = !idle_.passed() || will_go_on(left);
    recorder.tracer.kill(*recorder.workload);
    // Nothing follows a sleep for which nobody waits.
    if (busy && names != std::set<std::string>{"sleep"}) {
      trace.recording.limits.push_back(fmt::format(
          "The workload left processes that were still at work when they were killed: {}. Wait for "
          "them, or stop them, in the workload.",
          fmt::join(names, ", ")));
    } else {
      trace.recording.warnings.push_back(fmt::format(
          "The workload left idle processes, which were killed: {}.", fmt::join(names, ", ")));
    }
    return true;
  }

 private:
  static constexpr double kIdleSeconds = 3;
  static constexpr double kLongestSeconds = 10;

  Deadline idle_ = Deadline::after(kIdleSeconds);
  Deadline longest_ = Deadline::after(kLongestSeconds);
  std::size_t events_ = 0;
};

// False once no process is left.
bool follow_one_stop(Recorder& recorder) {
  const std::optional<tracer::Stop> stop = recorder.tracer.next();
  if (!stop) return false;
  if (recorder.options.deadline.passed()) {
    fail(
        "the time limit passed while the workload {} was running. Raise --time-limit, or "
        "shorten the workload",
        recorder.options.command.front());
  }
  const trace::EventId before = recorder.writer.now();
  handle(recorder, *stop, std::nullopt);
  wake_one(recorder);
  if (recorder.writer.now() != before) recorder.last_event_seconds = recorder.stopwatch.seconds();
  return true;
}

// A workload may give up on a call that is held, as on any slow disk.
bool must_succeed(const Recorder& recorder) {
  return !recorder.options.tolerate_failure && !recorder.injector.disturbed() &&
         !recorder.was_gated;
}

// `server` is null if there is none.
void follow_workload(Recorder& recorder, RunningServer* server) {
  recorder.start_workload(server != nullptr ? server->variables() : std::vector<std::string>{});
  std::optional<Stragglers> stragglers;
  while (follow_one_stop(recorder)) {
    const std::optional<int> status = recorder.status();
    if (server != nullptr && must_succeed(recorder)) {
      if (status.value_or(0) != 0) server->await_death();
      server->require_no_trouble();
    }
    if (!status || recorder.gate.held() != 0) continue;
    if (*status != 0 && must_succeed(recorder)) report_failure(recorder, *status);
    if (server != nullptr && !recorder.tracer.runs(*recorder.workload)) break;
    if (!stragglers) stragglers.emplace();
    if (stragglers->cut_off(recorder)) break;
  }
}

void follow_with_server(Recorder& recorder) {
  RunningServer server(recorder.options.server,
                       {&recorder.tracer, &recorder.filter, [&] { follow_one_stop(recorder); }},
                       recorder.writer.trace().recording.directory, recorder.options.environment);
  if (server.await_ready()) follow_workload(recorder, &server);
  // The workload's end may still be in the tracer's queue, behind calls of the server.
  recorder.output.drain();
  if (recorder.status() == 0) recorder.log_exit({});
  server.stop();
  if (must_succeed(recorder)) server.require_no_trouble();
}

Recorded record_and_check(const Options& options) {
  Recorder recorder(options);
  try {
    options.server ? follow_with_server(recorder) : follow_workload(recorder, nullptr);
  } catch (const Error& error) {
    if (recorder.tracer.refusals().empty()) throw;
    fail("{}\n{}", error.what(), refusals_text(recorder));
  }
  recorder.tracer.kill_all();
  recorder.output.drain();
  recorder.mappings.sample();
  recorder.output.drain();
  recorder.writer.end_output();
  recorder.requests.finish();
  if (!recorder.tracer.refusals().empty()) recorder.writer.note(refusals_text(recorder));
  recorder.pipelines.note_limit(recorder.writer.trace());
  if (options.input) options.input->require_whole();
  trace::require_within_limits(recorder.writer.trace());
  self_check(recorder.writer);
  if (must_succeed(recorder)) require_change(recorder.writer.trace());
  recorder.injector.require_all_fired();
  if (recorder.was_gated && recorder.status() != 0 && !recorder.injector.disturbed()) {
    recorder.writer.trace().recording.warnings.push_back(
        fmt::format("With this schedule the workload {}, and promised nothing more{}",
                    recorder.status() ? describe_end(*recorder.status()) : "did not start",
                    errors_printed(recorder)));
  }
  if (recorder.cleaned_pages.were_used() && !options.evicts) {
    recorder.writer.trace().recording.limits.emplace_back(trace::CleanedPages::kLimit);
  }
  recorder.origins.add_sources();
  recorder.outward_links.report(recorder.writer);
  recorder.written_outside.report(recorder.writer);
  return {std::move(recorder.writer.trace()), std::move(recorder.attempts),
          recorder.status() != 0 && recorder.injector.disturbed(), recorder.last_event_seconds};
}

}  // namespace

// The promise is made here, before a daemon can see the process end and act on that.
void on_exit_group(HeldCall& call) {
  const tracer::Program* workload = call.recorder().workload;
  if (workload != nullptr && call.tracee().pid == workload->root &&
      (call.args()[tracer::Arg::kStatus] & 0xffU) == 0) {
    call.recorder().log_exit(call.origin());
  }
}

void require_change(const trace::Trace& trace) {
  const auto disturbs = [](const std::string& fault) { return !fault.starts_with("--delay"); };
  if (std::ranges::none_of(trace.events, trace::is_change, &trace::Event::action) &&
      std::ranges::none_of(trace.recording.faults, disturbs)) {
    fail(
        "the workload changed nothing under {}{}, so there is nothing to prove. It runs in the "
        "current directory, not in --dir: check the paths that it uses",
        fmt::to_string(fmt::join(trace.recording.directories(), " or ")),
        trace.recording.ignored.empty() ? "" : " but ignored paths");
  }
}

Recorded record(const Options& options) {
  Recorded recorded = record_and_check(options);
  // The search needs large tables, for which the recorder's many small blocks are of no use.
  recorded.trace.payloads->drop_index();
  if (recorded.trace.events.size() > kLongTrace) ::malloc_trim(0);
  return recorded;
}

}  // namespace walcrash::record
