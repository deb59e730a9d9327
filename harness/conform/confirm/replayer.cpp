#include "walcrash/conform/confirm/replayer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdio>

#include "walcrash/base/error.h"
#include "walcrash/base/overloaded.h"
#include "walcrash/trace/attributes.h"

namespace walcrash::conform {
namespace {

using trace::FileType;
using trace::InodeId;
using trace::SyncKind;

void require_done(std::int64_t result, std::string_view what) {
  if (result < 0 && errno == ENOSPC) fail("the trace needs more room than the logged disk has");
  if (result < 0) fail_errno("cannot replay {}", what);
}

std::string link_to(const Fd& fd) {
  return fmt::format("/proc/self/fd/{}", fd.get());
}

off_t as_offset(std::uint64_t bytes) {
  return static_cast<off_t>(bytes);
}

void write_blob(const Fd& file, std::uint64_t offset, std::string data, int flags) {
  const iovec all{data.data(), data.size()};
  const ssize_t written = ::pwritev2(file.get(), &all, 1, as_offset(offset), flags);
  if (written >= 0 && written < std::ssize(data)) errno = ENOSPC;
  require_done(written < std::ssize(data) ? -1 : 0, "a write");
}

int allocation_mode(const trace::Allocate& allocate) {
  if (!allocate.zeroes) return allocate.grows ? 0 : FALLOC_FL_KEEP_SIZE;
  return allocate.grows ? FALLOC_FL_ZERO_RANGE : FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
}

int sync_mapping(const Fd& file, trace::Range range) {
  void* memory =
      ::mmap(nullptr, range.size(), PROT_READ, MAP_SHARED, file.get(), as_offset(range.begin));
  return memory == MAP_FAILED
             ? -1
             : ::msync(memory, range.size(), MS_SYNC) | ::munmap(memory, range.size());
}

}  // namespace

std::string folder_of(InodeId root) {
  return fmt::format("dir-{}", index_of(root) + 1);
}

Replayer::Replayer(const trace::Trace& trace, const Fd& top)
    : trace_(&trace), top_(link_to(top)), tree_(trace) {
  std::map<InodeId, std::string> made;
  for (const InodeId root : trace.roots) populate(root, path_of(root), made);
  for (std::size_t i = 0; i < trace.events.size(); ++i) {
    const auto note = [&](const auto& action) {
      if constexpr (requires { action.inode; }) last_uses_[action.inode] = id_at<trace::EventId>(i);
    };
    std::visit(note, trace.events[id_at<trace::EventId>(i)].action);
  }
}

void Replayer::change(trace::EventId event, int flags) {
  const trace::Action& action = trace_->events[event].action;
  const Overloaded perform{
      [&](const trace::Create& create) { make(create.inode, path_of(create.entry)); },
      [&](const trace::Link& link) {
        const bool is_nameless = tree_.node(link.inode).names.empty();
        require_done(::linkat(AT_FDCWD, path_of(link.inode).c_str(), AT_FDCWD,
                              path_of(link.entry).c_str(), is_nameless ? AT_SYMLINK_FOLLOW : 0),
                     "a link");
      },
      [&](const trace::Unlink& unlink) {
        hold_on(unlink.entry, event);
        require_done(::remove(path_of(unlink.entry).c_str()), "an unlink");
      },
      [&](const trace::Rename& rename) {
        hold_on(rename.to, event);
        require_done(::renameat2(AT_FDCWD, path_of(rename.from).c_str(), AT_FDCWD,
                                 path_of(rename.to).c_str(), rename.exchange ? RENAME_EXCHANGE : 0),
                     "a rename");
      },
      [&](const trace::Write& write) {
        write_blob(open(write.inode), write.offset, trace_->payloads->text(write.data), flags);
      },
      [&](const trace::Truncate& truncate) {
        require_done(::ftruncate(open(truncate.inode).get(), as_offset(truncate.size)),
                     "a truncation");
      },
      [&](const trace::Allocate& allocate) {
        require_done(::fallocate(open(allocate.inode).get(), allocation_mode(allocate),
                                 as_offset(allocate.range.begin), as_offset(allocate.range.size())),
                     "an fallocate");
      },
      [&](const trace::SetPermissions& set) {
        set_permissions(set.inode, path_of(set.inode), set.permissions);
      },
      [](const auto& /*no change*/) {}};
  std::visit(perform, action);
  tree_.apply(action);
}

void Replayer::sync(const trace::Sync& sync) {
  if (sync.kind == SyncKind::kSyncFileRange) return write_back(sync.inode, sync.range, true);
  const Fd file = open(sync.inode);
  switch (sync.kind) {
    case SyncKind::kDsyncWrite:
    case SyncKind::kFdatasync: return require_done(::fdatasync(file.get()), "an fdatasync");
    case SyncKind::kMsync: return require_done(sync_mapping(file, sync.range), "an msync");
    case SyncKind::kSyncfs: return require_done(::syncfs(file.get()), "a syncfs");
    default: return require_done(::fsync(file.get()), "an fsync");
  }
}

void Replayer::write_back(InodeId file, trace::Range range, bool wait) {
  if (tree_.node(file).names.empty() && !nameless_.contains(file)) return;
  const unsigned flags =
      SYNC_FILE_RANGE_WRITE | (wait ? SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WAIT_AFTER : 0);
  const std::uint64_t length = range.end == trace::Range::kNoEnd ? 0 : range.size();
  require_done(
      ::sync_file_range(open(file).get(), as_offset(range.begin), as_offset(length), flags),
      "a write-back");
}

void Replayer::populate(InodeId inode, const std::string& path,
                        std::map<InodeId, std::string>& made) {
  if (const auto [first, is_new] = made.try_emplace(inode, path); !is_new) {
    return require_done(::link(first->second.c_str(), path.c_str()), "a starting link");
  }
  make(inode, path);
  const trace::Inode& start = trace_->inodes[inode];
  for (const auto& [name, child] : start.entries)
    populate(child, path + "/" + trace_->names[name], made);
  if (start.size == 0) return;
  const Fd file = open_file(path, O_WRONLY);
  for (const auto& [offset, data] : start.extents)
    write_blob(file, offset, trace_->payloads->text(data), 0);
  require_done(::ftruncate(file.get(), as_offset(start.size)), "a starting file");
}

void Replayer::make(InodeId inode, const std::string& path) const {
  const trace::Inode& start = trace_->inodes[inode];
  if (start.type == FileType::kDirectory) {
    require_done(::mkdir(path.c_str(), 0), "a mkdir");
  } else if (start.type == FileType::kSymlink) {
    require_done(::symlink(start.target.c_str(), path.c_str()), "a symlink");
  } else {
    const mode_t special = start.type == FileType::kFifo ? S_IFIFO : S_IFSOCK;
    require_done(::mknod(path.c_str(), start.type == FileType::kFile ? S_IFREG : special, 0),
                 "a creation");
  }
  set_permissions(inode, path, start.permissions);
}

// Only the link in /proc to a file without a name is to be followed.
void Replayer::set_permissions(InodeId inode, const std::string& path,
                               trace::Permissions to) const {
  const char* name = path.c_str();
  if (trace_->inodes[inode].type == FileType::kSymlink) {
    return require_done(::lchown(name, to.user, to.group), "a chown");
  }
  require_done(::chown(name, to.user, to.group) | ::chmod(name, to.mode), "a chmod");
  const trace::NameId old = tree_.node(inode).permissions.attributes;
  for (const auto& [key, value] : trace::attributes_of(trace_->names, old))
    ::removexattr(name, key.c_str());
  for (const auto& [key, value] : trace::attributes_of(trace_->names, to.attributes)) {
    require_done(::setxattr(name, key.c_str(), value.data(), value.size(), 0), "a setxattr");
  }
}

void Replayer::hold_on(trace::Entry entry, trace::EventId now) {
  const std::optional<InodeId> inode = tree_.lookup(entry);
  if (!inode || !last_uses_.contains(*inode) || last_uses_[*inode] <= now) return;
  nameless_[*inode] = open_file(path_of(entry), O_PATH | O_NOFOLLOW);
}

std::string Replayer::path_of(InodeId inode) {
  if (trace_->roots.contains(inode)) return top_ + "/" + folder_of(inode);
  const std::vector<trace::Entry>& names = tree_.node(inode).names;
  if (!names.empty()) return path_of(names.front());
  if (!nameless_.contains(inode)) {
    const std::string root = path_of(trace_->roots.holding(inode));
    const Fd& made = nameless_[inode] = open_file(root, O_TMPFILE | O_RDWR);
    set_permissions(inode, link_to(made), trace_->inodes[inode].permissions);
  }
  return link_to(nameless_[inode]);
}

std::string Replayer::path_of(trace::Entry entry) {
  return path_of(entry.directory) + "/" + trace_->names[entry.name];
}

Fd Replayer::open(InodeId inode) {
  const FileType type = trace_->inodes[inode].type;
  if (type > FileType::kDirectory)
    fail("the trace syncs {}, which cannot be opened", tree_.path(inode));
  return open_file(path_of(inode), type == FileType::kDirectory ? O_RDONLY : O_RDWR);
}

}  // namespace walcrash::conform
