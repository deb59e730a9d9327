#include "walcrash/record/record.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/record/held_call.h"
#include "walcrash/trace/describe.h"

namespace walcrash::record {
namespace {

// How long the processes that outlive the workload's own are recorded.
constexpr double kIdleGraceSeconds = 3;
constexpr double kLongestGraceSeconds = 10;
constexpr std::size_t kLongTrace = 50'000;
constexpr std::uint64_t kShownErrorBytes = 2000;

void log_exit(Session& session, const Origin& origin) {
  if (std::exchange(session.exited, true)) return;
  session.mappings.sample();
  session.journal.log(origin, trace::Exit{});
}

// The promise is made here, before a daemon can see the process end and act on that.
void on_exit_group(HeldCall& call) {
  if (call.tracee().pid == call.session().tracer.root() &&
      (call.args()[tracer::Arg::kStatus] & 0xffU) == 0) {
    log_exit(call.session(), call.origin());
  }
}

void dispatch(HeldCall& call) {
  const tracer::Op op = call.args().op();
  if (op != tracer::Op::kWrite && op != tracer::Op::kCopy && op != tracer::Op::kIoctl &&
      op != tracer::Op::kProtect) {
    call.session().mappings.sample();
  }
  switch (op) {
    case tracer::Op::kOpen: return on_open(call);
    case tracer::Op::kOpenByHandle: return on_open_by_handle(call);
    case tracer::Op::kMkdir:
    case tracer::Op::kMknod:
    case tracer::Op::kSymlink:
    case tracer::Op::kBind: return on_create(call);
    case tracer::Op::kLink: return on_link(call);
    case tracer::Op::kUnlink:
    case tracer::Op::kRmdir: return on_unlink(call);
    case tracer::Op::kRename: return on_rename(call);
    case tracer::Op::kWrite:
    case tracer::Op::kCopy: return on_write(call);
    case tracer::Op::kTruncate: return on_truncate(call);
    case tracer::Op::kFallocate: return on_fallocate(call);
    case tracer::Op::kChmod:
    case tracer::Op::kSetXattr: return on_chmod(call);
    case tracer::Op::kIoctl: return on_ioctl(call);
    case tracer::Op::kOpaque: return on_opaque(call);
    case tracer::Op::kFsync:
    case tracer::Op::kFdatasync:
    case tracer::Op::kSyncFileRange:
    case tracer::Op::kSyncfs:
    case tracer::Op::kMsync: return on_sync(call);
    case tracer::Op::kMap: return on_map(call);
    case tracer::Op::kProtect: return on_protect(call);
    case tracer::Op::kAdvise:
      if (call.args().integer(tracer::Arg::kFlags) == MADV_REMOVE) on_remove_pages(call);
      return;
    case tracer::Op::kExit: return on_exit_group(call);
    default: return;  // stopped by a filter of the workload's own
  }
}

void handle(Session& session, const tracer::Stop& stop,
            std::optional<std::vector<trace::Fault>> decided) {
  session.output.drain();
  const tracer::Tracee& tracee = stop.tracee;
  if (stop.kind == tracer::Stop::Kind::kEntry) {
    HeldCall call(session, stop, std::move(decided));
    dispatch(call);
    call.release();
  } else if (stop.kind == tracer::Stop::Kind::kReturn) {
    on_sync_return(session, stop);
  } else if (stop.kind != tracer::Stop::Kind::kTick) {
    session.delayed.erase(tracee.tid);
    session.syncing.erase(tracee.tid);
    session.descriptors.forget(tracee.tid);
    if (tracee.tid == tracee.pid) session.origins.forget(tracee.pid);
    if (session.tracer.status() == 0) log_exit(session, {});
  }
}

void wake_one(Session& session) {
  const auto due = std::ranges::find_if(
      session.delayed, [](const auto& entry) { return entry.second.due.passed(); });
  if (due == session.delayed.end()) return;
  Delayed delayed = std::move(session.delayed.extract(due).mapped());
  handle(session, delayed.stop, std::move(delayed.faults));
}

// The time that is left to the processes that outlive the workload's own.
class Grace {
 public:
  bool is_over(const Session& session) {
    const std::size_t events = session.journal.trace().events.size();
    if (events != events_ || !session.syncing.empty() || !session.delayed.empty()) {
      idle_ = Deadline::after(kIdleGraceSeconds);
    }
    events_ = events;
    return idle_.or_sooner(longest_).passed();
  }

 private:
  Deadline idle_ = Deadline::after(kIdleGraceSeconds);
  Deadline longest_ = Deadline::after(kLongestGraceSeconds);
  std::size_t events_ = 0;
};

void end_stragglers(Session& session) {
  std::vector<std::string> names;
  for (const tracer::Tracee& tracee : session.tracer.tracees()) names.push_back(tracee.name());
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  session.tracer.kill_all();
  session.journal.trace().recording.warnings.push_back(fmt::format(
      "The workload left processes running, which were killed: {}. Wait for them in the workload "
      "if their work matters.",
      fmt::join(names, ", ")));
}

[[noreturn]] void report_failure(const Session& session, int status) {
  std::string how = fmt::format("exited with status {}", WEXITSTATUS(status));
  if (WIFSIGNALED(status)) {
    how = fmt::format("was killed by signal {} ({})", WTERMSIG(status),
                      ::strsignal(WTERMSIG(status)));
  }
  std::string tail;
  struct stat errors{};
  if (session.errors && ::fstat(session.errors.get(), &errors) == 0) {
    const auto size = static_cast<std::uint64_t>(errors.st_size);
    tail.resize(std::min(size, kShownErrorBytes));
    read_at(session.errors.get(), size - tail.size(), tail, "the workload's standard error");
  }
  fail("the workload failed: {} {}. It must succeed when nothing crashes{}{}",
       session.options.command.front(), how, tail.empty() ? "" : ". It printed:\n", trim(tail));
}

void follow(Session& session) {
  std::optional<Grace> grace;
  while (const std::optional<tracer::Stop> stop = session.tracer.next()) {
    if (session.options.deadline.passed()) {
      fail(
          "the time limit passed while the workload {} was running. Raise --time-limit, or "
          "shorten the workload",
          session.options.command.front());
    }
    handle(session, *stop, std::nullopt);
    wake_one(session);
    const std::optional<int> status = session.tracer.status();
    if (!status) continue;
    if (*status != 0 && !session.options.tolerate_failure && !session.injector.disturbed()) {
      report_failure(session, *status);
    }
    if (!grace) grace.emplace();
    if (grace->is_over(session) && !session.tracer.tracees().empty())
      return end_stragglers(session);
  }
}

void require_a_change(const Session& session) {
  const trace::Trace& trace = session.journal.trace();
  const auto changes = [](const trace::Event& event) { return trace::is_change(event.action); };
  if (session.options.tolerate_failure || session.injector.disturbed() ||
      std::ranges::any_of(trace.events, changes)) {
    return;
  }
  fail(
      "the workload changed nothing under {}{}, so there is nothing to prove. It runs in the "
      "current directory: check its paths, and --dir",
      trace.recording.directory, trace.recording.ignored.empty() ? "" : " but ignored paths");
}

Recorded record_and_check(const Options& options) {
  Session session(options);
  follow(session);
  session.tracer.kill_all();
  session.output.drain();
  session.mappings.sample();
  session.output.finish();
  self_check(session.journal);
  require_a_change(session);
  session.injector.require_all_fired();
  session.origins.add_sources();
  session.outward_links.report(session.journal);
  return {std::move(session.journal.trace()), std::move(session.attempts),
          session.tracer.status() != 0 && session.injector.disturbed()};
}

}  // namespace

Recorded record(const Options& options) {
  Recorded recorded = record_and_check(options);
  // The search needs large tables, for which the recorder's many small blocks are of no use.
  recorded.trace.payloads->drop_index();
  if (recorded.trace.events.size() > kLongTrace) ::malloc_trim(0);
  return recorded;
}

}  // namespace walcrash::record
