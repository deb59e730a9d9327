// Syncs run beside other calls. One covers what was logged when it began, and is logged when it
// returns, so one whose caller is killed meanwhile never counts.
#include <fcntl.h>
#include <sys/mman.h>

#include "walcrash/record/calls/held_call.h"

namespace walcrash::record {
namespace {

using trace::Sync;
using trace::SyncKind;

std::vector<Sync> syncs_of_memory(HeldCall& call) {
  std::vector<Sync> out;
  if ((call.args()[tracer::Arg::kFlags] & MS_SYNC) == 0) return out;
  for (const auto& [inode, range] : call.recorder().mappings.parts(call.tracee(), call.pages())) {
    out.push_back({SyncKind::kMsync, inode, range});
  }
  return out;
}

// The directory under test whose filesystem a syncfs is for, if its file is not followed.
std::optional<trace::InodeId> root_beside(TraceWriter& writer, const tracer::Handle& file) {
  const trace::Trace& trace = writer.trace();
  const auto holder = trace::root_holding(
      trace.recording, tracer::Handle::open(AT_FDCWD, file.link(), false).target());
  std::vector<trace::InodeId> found;
  for (const trace::InodeId root : trace.roots) {
    if (writer.top(root).status.st_dev != file.status.st_dev) continue;
    if (root == holder) return root;
    found.push_back(root);
  }
  if (found.size() > 1) {
    writer.warn_once("A syncfs of a file outside",
                     "forced nothing, since each directory under test is a filesystem of its own.");
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

std::vector<Sync> syncs_of(HeldCall& call) {
  const tracer::Invocation& args = call.args();
  if (args.op() == tracer::Op::kMsync) return syncs_of_memory(call);
  const trace::Roots& roots = call.writer().trace().roots;
  if (!args.has(tracer::Arg::kFd)) {
    std::vector<Sync> all;
    for (const trace::InodeId root : roots) all.push_back({SyncKind::kSyncfs, root});
    return all;
  }
  const tracer::Handle file = call.descriptor(tracer::Arg::kFd).file;
  std::optional<trace::InodeId> inode = call.writer().find(file);
  if (!inode && args.op() == tracer::Op::kSyncfs) inode = root_beside(call.writer(), file);
  std::optional<Sync> sync = inode ? tracer::sync_of(args, *inode, roots) : std::nullopt;
  if (sync && args.request && args.request->synced && S_ISREG(file.status.st_mode)) {
    // It ends in vfs_fsync_range, as a synchronous write does.
    sync->kind = sync->kind == SyncKind::kFsync ? SyncKind::kSyncWrite : SyncKind::kDsyncWrite;
    sync->range =
        trace::Range{args.request->synced->first, args.request->synced->second}.within({});
  }
  return sync ? std::vector{*sync} : std::vector<Sync>{};
}

// Such a sync_file_range waits for nothing, and reports no error.
bool only_starts_write_back(const tracer::Invocation& args) {
  return args.op() == tracer::Op::kSyncFileRange &&
         (args[tracer::Arg::kFlags] & SYNC_FILE_RANGE_WAIT_AFTER) == 0;
}

void log_end(Recorder& recorder, const RunningSync& running, int error) {
  if (error != 0 && !tracer::is_write_error(error)) return;
  for (Sync sync : running.syncs) {
    sync.error = error;
    if (error != 0) give_up_pages(recorder, running.origin, sync);
    recorder.writer.add(running.origin, sync);
  }
}

}  // namespace

void on_sync(HeldCall& call) {
  RunningSync running{.syncs = syncs_of(call)};
  if (running.syncs.empty()) return;
  running.origin = call.origin();
  for (Sync& sync : running.syncs) sync.began = call.writer().now();
  call.hold_at_return();
  if (call.args().op() == tracer::Op::kSyncfs && !call.args().has(tracer::Arg::kFd))
    call.cannot_fail();
  if (!only_starts_write_back(call.args()) &&
      !call.admit(trace::Family::kFsync, running.syncs.front().inode)) {
    if (call.permit().error != 0) log_end(call.recorder(), running, call.permit().error);
    return;
  }
  call.recorder().syncing[call.tracee().tid] = std::move(running);
  if (!call.is_to_be_held()) return call.start();
  if (const std::optional<std::int64_t> result = call.run()) call.linger(*result);
}

void on_sync_return(Recorder& recorder, const tracer::Stop& stop) {
  const auto running = recorder.syncing.extract(stop.tracee.tid);
  if (running) log_end(recorder, running.mapped(), static_cast<int>(-stop.result));
  recorder.tracer.resume(stop.tracee);
}

}  // namespace walcrash::record
