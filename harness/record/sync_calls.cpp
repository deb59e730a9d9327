// Syncs run beside other calls. One covers what was logged when it began, and is logged when it
// returns, so one whose caller is killed meanwhile never counts.
#include <fcntl.h>
#include <sys/mman.h>

#include "walcrash/record/held_call.h"

namespace walcrash::record {
namespace {

using trace::Sync;
using trace::SyncKind;

// Whether an error means that data was not written back, rather than that the call did not start.
bool is_write_error(int error) {
  constexpr int kFirstRestartCode = 512;
  switch (error) {
    case EAGAIN:
    case EBADF:
    case EINTR:
    case EINVAL:
    case ENOMEM:
    case ENOSYS:
    case EOPNOTSUPP:
    case ESPIPE: return false;
    default: return error < kFirstRestartCode;
  }
}

std::vector<Sync> syncs_of_memory(HeldCall& call) {
  std::vector<Sync> out;
  if ((call.args()[tracer::Arg::kFlags] & MS_SYNC) == 0) return out;
  for (const auto& [inode, range] :
       call.session().mappings.parts(call.tracee(), whole_pages(call.args()))) {
    out.push_back({SyncKind::kMsync, inode, range});
  }
  return out;
}

std::vector<Sync> syncs_of(HeldCall& call) {
  const tracer::Invocation& args = call.args();
  if (args.op() == tracer::Op::kMsync) return syncs_of_memory(call);
  if (!args.has(tracer::Arg::kFd)) return {{SyncKind::kSyncfs, trace::Roots::kFirst}};
  const tracer::Handle file = call.descriptor(tracer::Arg::kFd).file;
  const std::optional<trace::InodeId> inode = call.journal().find(file);
  if (args.op() == tracer::Op::kSyncfs) {
    if (!inode && file.status.st_dev != call.journal().root().status.st_dev) return {};
    return {{SyncKind::kSyncfs, trace::Roots::kFirst}};
  }
  if (!inode) return {};
  if (args.op() == tracer::Op::kFsync) return {{SyncKind::kFsync, *inode}};
  if (args.op() == tracer::Op::kFdatasync) return {{SyncKind::kFdatasync, *inode}};
  trace::Range range{.begin = args[tracer::Arg::kOffset]};
  if (args[tracer::Arg::kLength] != 0) range.end = range.begin + args[tracer::Arg::kLength];
  if (range.empty() || range.end > trace::Range::kNoEnd) return {};
  return {{SyncKind::kSyncFileRange, *inode, range}};
}

// sync reports no error, and neither does a sync_file_range that only starts the write-back.
bool can_fail(const tracer::Invocation& args) {
  if (args.op() == tracer::Op::kSyncfs) return args.has(tracer::Arg::kFd);
  return args.op() != tracer::Op::kSyncFileRange ||
         (args[tracer::Arg::kFlags] & SYNC_FILE_RANGE_WAIT_AFTER) != 0;
}

void log_end(Journal& journal, const RunningSync& running, int error) {
  if (error != 0 && !is_write_error(error)) return;
  for (Sync sync : running.syncs) {
    sync.error = error;
    journal.log(running.origin, sync);
  }
}

}  // namespace

void on_sync(HeldCall& call) {
  RunningSync running{.syncs = syncs_of(call)};
  if (running.syncs.empty()) return;
  running.origin = call.origin();
  for (Sync& sync : running.syncs) sync.began = call.journal().trace().events.next_id();
  if (can_fail(call.args()) && !call.admit(trace::Family::kFsync, running.syncs.front().inode)) {
    if (call.injected_error() != 0) log_end(call.journal(), running, call.injected_error());
    return;
  }
  call.session().syncing[call.tracee().tid] = std::move(running);
  call.start();
}

void on_sync_return(Session& session, const tracer::Stop& stop) {
  const auto running = session.syncing.extract(stop.tracee.tid);
  if (running) log_end(session.journal, running.mapped(), static_cast<int>(-stop.result));
  session.tracer.resume(stop.tracee);
}

}  // namespace walcrash::record
