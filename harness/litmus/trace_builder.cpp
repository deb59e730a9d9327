#include "walcrash/litmus/trace_builder.h"

#include <fcntl.h>

#include "walcrash/base/error.h"
#include "walcrash/sim/fake/fake_recorder.h"

namespace walcrash::litmus {

using trace::Entry;
using trace::InodeId;
using trace::SyncKind;

namespace {

void require_writable(std::string_view data) {
  if (data.find(kStaleByte) != std::string_view::npos) {
    fail("'{}' stands for a stale byte, which a workload cannot write", kStaleByte);
  }
}

}  // namespace

TraceBuilder::TraceBuilder(const Listing& start) {
  for (const auto& [path, node] : start) {
    const InodeId inode = create(path, node.directory, node.mode);
    require_writable(node.content);
    if (!node.content.empty())
      emit(trace::Write{inode, 0, builder_.trace().payloads->add(node.content)});
  }
  builder_ = trace::Builder(sim::settled(builder_.trace()));
}

void TraceBuilder::add(const Operation& op) {
  switch (op.kind) {
    case Operation::Kind::kCreate: create(op.path, false, kFileMode); return;
    case Operation::Kind::kMkdir: create(op.path, true, kDirectoryMode); return;
    case Operation::Kind::kUnlink:
    case Operation::Kind::kRmdir:
      require_removable(op.path, op.kind == Operation::Kind::kRmdir);
      return emit(trace::Unlink{entry(op.path)});
    case Operation::Kind::kLink: return emit(trace::Link{free_entry(op.to), file(op.path)});
    case Operation::Kind::kRename:
    case Operation::Kind::kExchange: return rename(op);
    case Operation::Kind::kWrite: return write(op);
    case Operation::Kind::kTruncate: return emit(trace::Truncate{file(op.path), op.size});
    case Operation::Kind::kFallocate:
    case Operation::Kind::kPunch: return allocate(op);
    case Operation::Kind::kChmod:
      return emit(trace::SetPermissions{existing(op.path), {.mode = op.mode}});
    case Operation::Kind::kFsync: return sync(SyncKind::kFsync, existing(op.path));
    case Operation::Kind::kFdatasync: return sync(SyncKind::kFdatasync, existing(op.path));
    case Operation::Kind::kSyncFileRange: return sync(SyncKind::kSyncFileRange, file(op.path));
    case Operation::Kind::kSyncfs: return sync(SyncKind::kSyncfs, trace::Roots::kFirst);
    case Operation::Kind::kBackgroundWriteback: file(op.path); return;
    case Operation::Kind::kBackgroundCommit:
    case Operation::Kind::kBackgroundFsync: return;
  }
}

InodeId TraceBuilder::create(const std::string& path, bool directory, std::uint32_t mode) {
  const Entry place = free_entry(path);
  const auto kind = directory ? trace::FileType::kDirectory : trace::FileType::kFile;
  const InodeId inode = builder_.trace().inodes.add({.type = kind, .permissions = {.mode = mode}});
  emit(trace::Create{place, inode});
  return inode;
}

trace::PathEnd TraceBuilder::find(const std::string& path) {
  const trace::PathEnd end = trace::find_path(*this, path);
  if (end.error == 0) return end;
  if (end.error != ENOENT && end.error != ENOTDIR) fail("'{}': {}", path, errno_text(end.error));
  fail("'{}' {}", builder_.tree().path(builder_.entry(end.directory, end.name)),
       end.inode ? "is not a directory" : "does not exist at this point");
}

Entry TraceBuilder::entry(const std::string& path) {
  const trace::PathEnd end = find(path);
  return builder_.entry(end.directory, end.name);
}

Entry TraceBuilder::free_entry(const std::string& path) {
  if (find(path).inode) fail("'{}' exists already", path);
  return entry(path);
}

InodeId TraceBuilder::existing(const std::string& path) {
  const std::optional<InodeId> inode = find(path).inode;
  if (!inode) fail("'{}' does not exist at this point", path);
  return *inode;
}

InodeId TraceBuilder::file(const std::string& path) {
  const InodeId inode = existing(path);
  if (is_directory(inode)) fail("'{}' is a directory", path);
  return inode;
}

void TraceBuilder::require_removable(const std::string& path, bool directory) {
  const InodeId inode = directory ? existing(path) : file(path);
  if (directory && (!is_directory(inode) || !builder_.tree().node(inode).entries.empty())) {
    fail("'{}' is not an empty directory", path);
  }
}

void TraceBuilder::rename(const Operation& op) {
  const bool exchange = op.kind == Operation::Kind::kExchange;
  const InodeId source = existing(op.path);
  const std::optional<InodeId> target = exchange ? existing(op.to) : find(op.to).inode;
  if (target == source) return;
  if (op.to.starts_with(op.path + "/") || op.path.starts_with(op.to + "/")) {
    fail("one of '{}' and '{}' is inside the other", op.path, op.to);
  }
  if (target && !exchange) require_removable(op.to, is_directory(source));
  emit(trace::Rename{entry(op.path), entry(op.to), exchange});
}

void TraceBuilder::write(const Operation& op) {
  const InodeId inode = file(op.path);
  const trace::Range range{op.offset, op.offset + op.data.size()};
  require_writable(op.data);
  if (range.empty()) fail("a write needs at least one byte");
  if (range.end > kMaxFileSize) fail("a file holds at most {} bytes", kMaxFileSize);
  if ((op.flags & O_DIRECT) != 0 && (range.begin | range.end) % sim::kBlockSize != 0) {
    fail("O_DIRECT needs an offset and a length that are multiples of {}", sim::kBlockSize);
  }
  const trace::Write write{inode, op.offset, builder_.trace().payloads->add(op.data)};
  emit(write);
  if (const auto sync = builder_.sync_after(write, op.flags)) emit(*sync);
}

void TraceBuilder::allocate(const Operation& op) {
  if (op.size == 0) fail("the size must be at least 1");
  const bool punch = op.kind == Operation::Kind::kPunch;
  emit(trace::Allocate{.inode = file(op.path),
                       .range = {op.offset, op.offset + op.size},
                       .zeroes = punch,
                       .grows = !punch});
}

}  // namespace walcrash::litmus
