#include "walcrash/litmus/trace_builder.h"

#include <fcntl.h>

#include "walcrash/base/error.h"
#include "walcrash/sim/view.h"

namespace walcrash::litmus {

using trace::Entry;
using trace::InodeId;
using trace::SyncKind;

namespace {

// "" and "f" for "f"; "d" and "f" for "d/f".
std::pair<std::string, std::string> parent_and_name(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string::npos) return {"", path};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

void require_writable(std::string_view data) {
  if (data.find(kStaleByte) != std::string_view::npos) {
    fail("'{}' stands for a stale byte, which a workload cannot write", kStaleByte);
  }
}

}  // namespace

TraceBuilder::TraceBuilder(const Snapshot& start) {
  std::map<std::string, InodeId> inodes{{"", trace::Roots::kFirst}};
  for (const auto& [path, node] : start) {
    require_writable(node.content);
    const InodeId id = inodes[path] = add_inode(node.directory, node.mode);
    trace::Inode& inode = trace_->inodes[id];
    inode.size = node.content.size();
    if (inode.size > 0) inode.extents.push_back({0, trace_->payloads->add(node.content)});
    const auto [parent, name] = parent_and_name(path);
    trace_->inodes[inodes.at(parent)].entries[trace_->names.intern(name)] = id;
  }
  tree_.emplace(*trace_);
}

void TraceBuilder::add(const Op& op) {
  switch (op.kind) {
    case Op::Kind::kCreate:
      return emit(trace::Create{free_entry(op.path), add_inode(false, kFileMode)});
    case Op::Kind::kMkdir:
      return emit(trace::Create{free_entry(op.path), add_inode(true, kDirectoryMode)});
    case Op::Kind::kUnlink:
    case Op::Kind::kRmdir:
      require_removable(op.path, op.kind == Op::Kind::kRmdir);
      return emit(trace::Unlink{entry(op.path)});
    case Op::Kind::kLink: return emit(trace::Link{free_entry(op.to), file(op.path)});
    case Op::Kind::kRename:
    case Op::Kind::kExchange: return rename(op);
    case Op::Kind::kWrite: return write(op);
    case Op::Kind::kTruncate: return emit(trace::Truncate{file(op.path), op.size});
    case Op::Kind::kFallocate:
    case Op::Kind::kPunch: return allocate(op);
    case Op::Kind::kChmod: return emit(trace::SetPermissions{existing(op.path), {.mode = op.mode}});
    case Op::Kind::kFsync: return sync(SyncKind::kFsync, existing(op.path));
    case Op::Kind::kFdatasync: return sync(SyncKind::kFdatasync, existing(op.path));
    case Op::Kind::kSyncFileRange: return sync(SyncKind::kSyncFileRange, file(op.path));
    case Op::Kind::kSyncfs: return sync(SyncKind::kSyncfs, trace::Roots::kFirst);
    case Op::Kind::kBackgroundWriteback: file(op.path); return;
    case Op::Kind::kBackgroundCommit:
    case Op::Kind::kBackgroundFsync: return;
  }
}

InodeId TraceBuilder::add_inode(bool directory, std::uint32_t mode) {
  const auto type = directory ? trace::FileType::kDirectory : trace::FileType::kFile;
  return trace_->inodes.add({.type = type, .permissions = {.mode = mode}});
}

bool TraceBuilder::is_directory(InodeId inode) const {
  return trace_->inodes[inode].type == trace::FileType::kDirectory;
}

Entry TraceBuilder::entry(const std::string& path) {
  const auto [parent, name] = parent_and_name(path);
  const InodeId directory = parent.empty() ? trace::Roots::kFirst : existing(parent);
  if (!is_directory(directory)) fail("'{}' is not a directory", parent);
  return {directory, trace_->names.intern(name)};
}

Entry TraceBuilder::free_entry(const std::string& path) {
  if (tree_->lookup(entry(path))) fail("'{}' exists already", path);
  return entry(path);
}

InodeId TraceBuilder::existing(const std::string& path) {
  if (path == ".") return trace::Roots::kFirst;
  const std::optional<InodeId> inode = tree_->lookup(entry(path));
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
  if (directory && (!is_directory(inode) || !tree_->node(inode).entries.empty())) {
    fail("'{}' is not an empty directory", path);
  }
}

void TraceBuilder::rename(const Op& op) {
  const bool exchange = op.kind == Op::Kind::kExchange;
  const InodeId source = existing(op.path);
  const std::optional<InodeId> target = exchange ? existing(op.to) : tree_->lookup(entry(op.to));
  if (target == source) return;
  if (op.to.starts_with(op.path + "/") || op.path.starts_with(op.to + "/")) {
    fail("one of '{}' and '{}' is inside the other", op.path, op.to);
  }
  if (target && !exchange) require_removable(op.to, is_directory(source));
  emit(trace::Rename{entry(op.path), entry(op.to), exchange});
}

void TraceBuilder::write(const Op& op) {
  const InodeId inode = file(op.path);
  const trace::Range range{op.offset, op.offset + op.data.size()};
  require_writable(op.data);
  if (range.empty()) fail("a write needs at least one byte");
  if (range.end > kMaxFileSize) fail("a file holds at most {} bytes", kMaxFileSize);
  if ((op.flags & O_DIRECT) != 0 && (range.begin | range.end) % sim::kBlockSize != 0) {
    fail("O_DIRECT needs an offset and a length that are multiples of {}", sim::kBlockSize);
  }
  emit(trace::Write{inode, op.offset, trace_->payloads->add(op.data)});
  if ((op.flags & O_DSYNC) == 0) return;
  sync((op.flags & O_SYNC) == O_SYNC ? SyncKind::kSyncWrite : SyncKind::kDsyncWrite, inode, range);
}

void TraceBuilder::allocate(const Op& op) {
  if (op.size == 0) fail("the size must be at least 1");
  const bool punch = op.kind == Op::Kind::kPunch;
  emit(trace::Allocate{.inode = file(op.path),
                       .range = {op.offset, op.offset + op.size},
                       .zeroes = punch,
                       .grows = !punch});
}

void TraceBuilder::sync(SyncKind kind, InodeId inode, trace::Range range) {
  emit(
      trace::Sync{.kind = kind, .inode = inode, .range = range, .began = trace_->events.next_id()});
}

void TraceBuilder::emit(const trace::Action& action) {
  tree_->apply(action);
  trace_->events.add({.action = action});
}

}  // namespace walcrash::litmus
