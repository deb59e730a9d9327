#include "walcrash/litmus/trace_builder.h"

#include <fcntl.h>

#include "walcrash/base/error.h"
#include "walcrash/sim/fake/fake_recorder.h"
#include "walcrash/trace/attributes.h"

namespace walcrash::litmus {

using trace::Entry;
using trace::FileType;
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
    const InodeId inode = create(path, node.type);
    set_permissions(inode, node.mode);
    if (node.has_attribute) set_permissions(file_or_directory(path), std::nullopt);
    require_writable(node.content);
    if (!node.content.empty())
      emit(trace::Write{inode, 0, builder_.trace().payloads->add(node.content)});
  }
  builder_ = trace::Builder(sim::settled(builder_.trace()));
}

void TraceBuilder::add(const Operation& op) {
  switch (op.kind) {
    case Operation::Kind::kCreate: create(op.path, FileType::kFile); return;
    case Operation::Kind::kMkdir: create(op.path, FileType::kDirectory); return;
    case Operation::Kind::kSymlink: create(op.path, FileType::kSymlink); return;
    case Operation::Kind::kMkfifo: create(op.path, FileType::kFifo); return;
    case Operation::Kind::kTmpfile: return tmpfile(op);
    case Operation::Kind::kUnlink:
    case Operation::Kind::kRmdir:
      require_removable(op.path, op.kind == Operation::Kind::kRmdir);
      return emit(trace::Unlink{entry(op.path)});
    case Operation::Kind::kLink:
      return emit(trace::Link{free_entry(op.to), non_directory(op.path)});
    case Operation::Kind::kRename:
    case Operation::Kind::kExchange: return rename(op);
    case Operation::Kind::kWrite: return write(file(op.path), op);
    case Operation::Kind::kStore: return store(op);
    case Operation::Kind::kCopy: return copy(op);
    case Operation::Kind::kTruncate: return emit(trace::Truncate{file(op.path), op.size});
    case Operation::Kind::kFallocate:
    case Operation::Kind::kReserve:
    case Operation::Kind::kZero:
    case Operation::Kind::kPunch: return allocate(op);
    case Operation::Kind::kChmod: return set_permissions(file_or_directory(op.path), op.mode);
    case Operation::Kind::kSetxattr:
      return set_permissions(file_or_directory(op.path), std::nullopt);
    case Operation::Kind::kMsync: return msync(op);
    case Operation::Kind::kFsync: return sync(SyncKind::kFsync, file_or_directory(op.path));
    case Operation::Kind::kFdatasync: return sync(SyncKind::kFdatasync, file_or_directory(op.path));
    case Operation::Kind::kSyncFileRange: return sync(SyncKind::kSyncFileRange, file(op.path));
    case Operation::Kind::kSyncfs: return sync(SyncKind::kSyncfs, trace::Roots::kFirst);
    case Operation::Kind::kBackgroundWriteback: file(op.path); return;
    case Operation::Kind::kBackgroundCommit:
    case Operation::Kind::kBackgroundFsync: return;
  }
}

bool TraceBuilder::try_add(const Operation& op) {
  try {
    add(op);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> TraceBuilder::paths() const {
  std::vector<std::string> found;
  const trace::Tree& tree = builder_.tree();
  for (std::size_t i = 0; i < builder_.trace().inodes.size(); ++i) {
    const auto inode = id_at<InodeId>(i);
    for (const Entry name : tree.node(inode).names) {
      found.push_back(tree.path(name) + (is_directory(inode) ? "/" : ""));
    }
  }
  return found;
}

InodeId TraceBuilder::new_inode(FileType kind) {
  return builder_.trace().inodes.add(
      {.type = kind,
       .permissions = {.mode = usual_mode(kind)},
       .target = std::string(kind == FileType::kSymlink ? kLinkTarget : "")});
}

InodeId TraceBuilder::create(const std::string& path, FileType kind) {
  const Entry place = free_entry(path);
  const InodeId inode = new_inode(kind);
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

InodeId TraceBuilder::file_or_directory(const std::string& path) {
  const InodeId inode = existing(path);
  if (type(inode) > FileType::kDirectory) fail("'{}' is neither a file nor a directory", path);
  return inode;
}

InodeId TraceBuilder::non_directory(const std::string& path) {
  const InodeId inode = existing(path);
  if (is_directory(inode)) fail("'{}' is a directory", path);
  return inode;
}

InodeId TraceBuilder::file(const std::string& path) {
  non_directory(path);
  return file_or_directory(path);
}

void TraceBuilder::require_removable(const std::string& path, bool directory) {
  const InodeId inode = directory ? existing(path) : non_directory(path);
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

void TraceBuilder::write(InodeId inode, const Operation& op) {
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

void TraceBuilder::store(const Operation& op) {
  const InodeId inode = file(op.path);
  if (op.offset + op.data.size() > builder_.tree().node(inode).size) {
    fail("a store must end within '{}'", op.path);
  }
  write(inode, op);
}

void TraceBuilder::copy(const Operation& op) {
  const InodeId source = file(op.path);
  if (source == file(op.to)) fail("'{}' and '{}' are one file", op.path, op.to);
  std::string data(builder_.tree().node(source).size, '\0');
  builder_.tree().read(source, 0, data);
  write(file(op.to), {.data = std::move(data)});
}

void TraceBuilder::tmpfile(const Operation& op) {
  const Entry place = free_entry(op.path);
  const InodeId inode = new_inode(FileType::kFile);
  write(inode, op);
  emit(trace::Link{place, inode});
}

// Without a mode, it sets the attribute.
void TraceBuilder::set_permissions(InodeId inode, std::optional<std::uint32_t> mode) {
  trace::Permissions permissions = builder_.tree().node(inode).permissions;
  permissions.mode = mode.value_or(permissions.mode);
  if (!mode) {
    const std::string name(kAttribute);
    permissions.attributes = trace::intern_attributes(builder_.trace().names, {{name, name}});
  }
  emit(trace::SetPermissions{inode, permissions});
}

void TraceBuilder::msync(const Operation& op) {
  const InodeId inode = file(op.path);
  const std::uint64_t size = builder_.tree().node(inode).size;
  if (size == 0) fail("'{}' is empty, and cannot be mapped", op.path);
  const std::uint64_t pages = (size + sim::kBlockSize - 1) / sim::kBlockSize;
  emit(trace::Sync{SyncKind::kMsync, inode, {0, pages * sim::kBlockSize}, builder_.now()});
}

void TraceBuilder::allocate(const Operation& op) {
  if (op.size == 0) fail("the size must be at least 1");
  const bool punch = op.kind == Operation::Kind::kPunch;
  emit(trace::Allocate{.inode = file(op.path),
                       .range = {op.offset, op.offset + op.size},
                       .zeroes = punch || op.kind == Operation::Kind::kZero,
                       .grows = !punch && op.kind != Operation::Kind::kReserve});
}

}  // namespace walcrash::litmus
