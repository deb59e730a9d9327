#include "walcrash/conform/workload_directory.h"

#include <fcntl.h>
#include <linux/btrfs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/sim/view.h"

namespace walcrash::conform {
namespace {

using enum litmus::Operation::Kind;

constexpr const char* kWork = "work";
constexpr const char* kElsewhere = "elsewhere";
// A damaged filesystem may hold a directory inside itself.
constexpr std::size_t kMaxPathLength = 4096;

Fd open_in(const Fd& directory, const std::string& path, int flags) {
  Fd fd(::openat(directory.get(), path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, litmus::kFileMode));
  if (!fd) fail_errno("cannot open {}", path);
  return fd;
}

Fd make_directory(const Fd& parent, const std::string& path) {
  if (::mkdirat(parent.get(), path.c_str(), litmus::kDirectoryMode) != 0)
    fail_errno("cannot make {}", path);
  return open_in(parent, path, O_RDONLY);
}

// Modes must not depend on the caller's umask.
class NoUmask {
 public:
  NoUmask() : saved_(::umask(0)) {}
  NoUmask(const NoUmask&) = delete;
  NoUmask& operator=(const NoUmask&) = delete;
  ~NoUmask() { ::umask(saved_); }

 private:
  mode_t saved_;
};

void write_aligned(const Fd& file, const litmus::Operation& op) {
  std::string buffer(op.data.size() + sim::kBlockSize, '\0');
  void* start = buffer.data();
  std::size_t space = buffer.size();
  auto* aligned = static_cast<char*>(std::align(sim::kBlockSize, op.data.size(), start, space));
  std::ranges::copy(op.data, aligned);
  write_at(file.get(), op.offset, {aligned, op.data.size()}, op.path);
}

int link_tmpfile(const Fd& directory, const litmus::Operation& op) {
  const std::size_t slash = op.path.rfind('/');
  const Fd file = open_in(directory, slash == std::string::npos ? "." : op.path.substr(0, slash),
                          O_TMPFILE | O_WRONLY | op.flags);
  write_aligned(file, op);
  return ::linkat(file.get(), "", directory.get(), op.path.c_str(), AT_EMPTY_PATH);
}

std::size_t size_of(const Fd& file) {
  return static_cast<std::size_t>(::lseek(file.get(), 0, SEEK_END));
}

// For a store or an msync.
int use_mapping(const Fd& file, const litmus::Operation& op) {
  const std::size_t size = size_of(file);
  void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return -1;
  std::ranges::copy(op.data, static_cast<char*>(memory) + op.offset);
  const int result = op.kind == kMsync ? ::msync(memory, size, MS_SYNC) : 0;
  return ::munmap(memory, size) | result;
}

int copy_all(const Fd& from, const Fd& to) {
  const auto size = static_cast<off_t>(size_of(from));
  for (off_t done = 0; done < size;) {
    if (::copy_file_range(from.get(), &done, to.get(), nullptr, size - done, 0) <= 0) return -1;
  }
  return 0;
}

// Returns what the system call does.
int call(const Fd& directory, const litmus::Operation& op) {
  const int at = directory.get();
  const char* path = op.path.c_str();
  const auto opened = [&](int flags) { return open_in(directory, op.path, flags); };
  const auto offset = static_cast<off_t>(op.offset);
  const auto size = static_cast<off_t>(op.size);
  const std::string attribute(litmus::kAttribute);
  constexpr int kPunchHole = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
  constexpr unsigned kWriteAndWait =
      SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
  switch (op.kind) {
    case kCreate: opened(O_WRONLY | O_CREAT | O_EXCL); return 0;
    case kMkdir: return ::mkdirat(at, path, litmus::kDirectoryMode);
    case kSymlink: return ::symlinkat(std::string(litmus::kLinkTarget).c_str(), at, path);
    case kMkfifo: return ::mkfifoat(at, path, litmus::kFileMode);
    case kTmpfile: return link_tmpfile(directory, op);
    case kUnlink: return ::unlinkat(at, path, 0);
    case kRmdir: return ::unlinkat(at, path, AT_REMOVEDIR);
    case kLink: return ::linkat(at, path, at, op.to.c_str(), 0);
    case kRename: return ::renameat(at, path, at, op.to.c_str());
    case kExchange: return ::renameat2(at, path, at, op.to.c_str(), RENAME_EXCHANGE);
    case kWrite: write_aligned(opened(O_WRONLY | op.flags), op); return 0;
    case kStore:
    case kMsync: return use_mapping(opened(O_RDWR), op);
    case kCopy: return copy_all(opened(O_RDONLY), open_in(directory, op.to, O_WRONLY));
    case kReserve: return ::fallocate(opened(O_WRONLY).get(), FALLOC_FL_KEEP_SIZE, 0, size);
    case kZero: return ::fallocate(opened(O_WRONLY).get(), FALLOC_FL_ZERO_RANGE, offset, size);
    case kSetxattr:
      return ::fsetxattr(opened(O_RDONLY).get(), attribute.c_str(), attribute.data(),
                         attribute.size(), 0);
    case kTruncate: return ::ftruncate(opened(O_WRONLY).get(), size);
    case kFallocate: return ::fallocate(opened(O_WRONLY).get(), 0, 0, size);
    case kPunch: return ::fallocate(opened(O_WRONLY).get(), kPunchHole, offset, size);
    case kChmod: return ::fchmodat(at, path, op.mode, 0);
    case kFsync: return ::fsync(opened(O_RDONLY).get());
    case kFdatasync: return ::fdatasync(opened(O_RDONLY).get());
    case kSyncFileRange: return ::sync_file_range(opened(O_RDONLY).get(), 0, 0, kWriteAndWait);
    case kSyncfs: return ::syncfs(at);
    case kBackgroundWriteback:
      return ::sync_file_range(opened(O_RDONLY).get(), offset, size, SYNC_FILE_RANGE_WRITE);
    case kBackgroundCommit:
    case kBackgroundFsync: break;
  }
  fail("internal error: '{}' is not one system call", litmus::operation_text(op));
}

void perform_in(const Fd& directory, const litmus::Operation& op) {
  if (call(directory, op) != 0) fail_errno("'{}' failed", litmus::operation_text(op));
}

void read_directory(const Fd& directory, const std::string& path, litmus::Listing& tree) {
  if (path.size() > kMaxPathLength) fail("the directories have no bottom");
  for (const std::string& name : list_directory(directory.get(), ".", path + "/")) {
    const std::string child_path = litmus::path_in(path, name);
    struct stat status{};
    if (::fstatat(directory.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
      fail_errno("cannot stat {}", child_path);
    }
    litmus::Node& node = tree[child_path];
    node.mode = status.st_mode & 0777U;
    if (S_ISLNK(status.st_mode) && status.st_size != std::ssize(litmus::kLinkTarget)) {
      fail("the symlink {} has lost its target", child_path);
    }
    if (S_ISLNK(status.st_mode) || S_ISFIFO(status.st_mode)) {
      node.type = S_ISLNK(status.st_mode) ? trace::FileType::kSymlink : trace::FileType::kFifo;
      continue;
    }
    const Fd child = open_in(directory, name, O_RDONLY | O_NOATIME | O_NONBLOCK);
    node.has_attribute =
        ::fgetxattr(child.get(), std::string(litmus::kAttribute).c_str(), nullptr, 0) > 0;
    if (S_ISDIR(status.st_mode)) {
      node.type = trace::FileType::kDirectory;
      read_directory(child, child_path, tree);
      continue;
    }
    const auto size = static_cast<std::uint64_t>(status.st_size);
    if (size > litmus::kMaxFileSize)
      fail("{} has {} bytes, more than was ever written", child_path, size);
    node.content.resize(size);
    node.content.resize(read_at(child.get(), 0, node.content, child_path));
    litmus::mask_stale(node.content);
  }
}

}  // namespace

WorkloadDirectory::WorkloadDirectory(const Fd& top, const litmus::Listing& start)
    : work_(make_directory(top, kWork)), elsewhere_(make_directory(top, kElsewhere)) {
  for (const auto& [path, node] : start) {
    constexpr std::array kMakers{kCreate, kMkdir, kSymlink, kMkfifo};  // by trace::FileType
    perform({.kind = kMakers.at(index_of(node.type)), .path = path});
    if (node.mode != litmus::usual_mode(node.type))
      perform({.kind = kChmod, .path = path, .mode = node.mode});
    if (node.has_attribute) perform({.kind = kSetxattr, .path = path});
    if (!node.content.empty()) {
      perform({.kind = kWrite, .path = path, .data = node.content});
    }
  }
  perform({.kind = kSyncfs});
}

void WorkloadDirectory::perform(const litmus::Operation& op) {
  const NoUmask no_umask;
  if (op.kind == kBackgroundCommit) return commit_in_background();
  if (op.kind != kBackgroundFsync) return perform_in(work_, op);
  const std::string name = std::to_string(++unrelated_files_);
  perform_in(elsewhere_, {.kind = kCreate, .path = name});
  perform_in(elsewhere_, {.kind = kFsync, .path = name});
}

// What the filesystem's own timer does: it commits the metadata, and writes no file data back.
void WorkloadDirectory::commit_in_background() {
  std::uint64_t transaction = 0;
  if (::ioctl(elsewhere_.get(), BTRFS_IOC_START_SYNC, &transaction) == 0) {
    if (::ioctl(elsewhere_.get(), BTRFS_IOC_WAIT_SYNC, &transaction) != 0) {
      fail_errno("cannot commit the transaction");
    }
    return;
  }
  // With a journal, syncing the newest change of a directory commits all before it.
  perform_in(elsewhere_, {.kind = kCreate, .path = std::to_string(++unrelated_files_)});
  perform_in(elsewhere_, {.kind = kFsync, .path = "."});
}

litmus::Listing WorkloadDirectory::read(const Fd& top) {
  litmus::Listing tree;
  read_directory(open_in(top, kWork, O_RDONLY | O_NOATIME), "", tree);
  return tree;
}

}  // namespace walcrash::conform
