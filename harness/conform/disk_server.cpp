#include "walcrash/conform/disk_server.h"

#define FUSE_USE_VERSION 31
#include <fuse_lowlevel.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <thread>
#include <vector>

#include "walcrash/base/error.h"
#include "walcrash/conform/mount.h"

namespace walcrash::conform {
namespace {

constexpr std::size_t kDeviceBlock = LoggedDisk::kBlockSize;
constexpr std::size_t kDiskSize = LoggedDisk::kBlocks * kDeviceBlock;
// An instant disk hides the races between a file's data and the journal.
constexpr std::chrono::milliseconds kHoldBack{4};

LoggedDisk& disk_of(fuse_req_t request) {
  return *static_cast<LoggedDisk*>(fuse_req_userdata(request));
}

bool is_whole_blocks(std::size_t size, off_t offset) {
  const auto begin = static_cast<std::size_t>(offset);
  return size > 0 && (begin | size) % kDeviceBlock == 0 && begin + size <= kDiskSize;
}

void on_getattr(fuse_req_t request, fuse_ino_t inode, fuse_file_info* /*file*/) {
  struct stat status{};
  status.st_ino = inode;
  status.st_mode = S_IFREG | 0600;
  status.st_nlink = 1;
  status.st_size = kDiskSize;
  fuse_reply_attr(request, &status, /*attr_timeout=*/3600);
}

void on_open(fuse_req_t request, fuse_ino_t /*inode*/, fuse_file_info* file) {
  file->direct_io = 1;  // a cache would reorder the writes, and outlive a rewind
  fuse_reply_open(request, file);
}

void on_read(fuse_req_t request, fuse_ino_t /*inode*/, std::size_t size, off_t offset,
             fuse_file_info* /*file*/) {
  if (!is_whole_blocks(size, offset)) {
    fuse_reply_err(request, EINVAL);
    return;
  }
  std::vector<char> bytes(size);
  for (std::size_t done = 0; done < size; done += kDeviceBlock) {
    disk_of(request).read((offset + done) / kDeviceBlock,
                          std::span(bytes).subspan(done).first<kDeviceBlock>());
  }
  fuse_reply_buf(request, bytes.data(), size);
}

void on_write(fuse_req_t request, fuse_ino_t /*inode*/, const char* data, std::size_t size,
              off_t offset, fuse_file_info* /*file*/) {
  LoggedDisk& disk = disk_of(request);
  const std::span bytes(data, size);
  bool good = is_whole_blocks(size, offset);
  if (good && disk.holds_back(bytes.first<kDeviceBlock>())) std::this_thread::sleep_for(kHoldBack);
  for (std::size_t done = 0; good && done < size; done += kDeviceBlock) {
    good = disk.write((offset + done) / kDeviceBlock, bytes.subspan(done).first<kDeviceBlock>());
  }
  good ? fuse_reply_write(request, size) : fuse_reply_err(request, EIO);
}

void on_fsync(fuse_req_t request, fuse_ino_t /*inode*/, int /*datasync*/,
              fuse_file_info* /*file*/) {
  fuse_reply_err(request, disk_of(request).flush() ? 0 : EIO);
}

[[noreturn]] void serve(LoggedDisk& disk, int connection) noexcept {
  // Out of reach of the terminal's signals, and holding nothing that would keep the mount alive.
  ::setsid();
  ::dup2(connection, STDIN_FILENO);
  ::close(STDOUT_FILENO);
  if (::syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) != 0) ::_exit(1);

  fuse_lowlevel_ops operations{};
  operations.getattr = on_getattr;
  operations.open = on_open;
  operations.read = on_read;
  operations.write = on_write;
  operations.fsync = on_fsync;
  std::string program = "walcrash";
  std::array argv{program.data()};
  fuse_args arguments = FUSE_ARGS_INIT(1, argv.data());
  fuse_session* session = fuse_session_new(&arguments, &operations, sizeof operations, &disk);
  // This path tells libfuse that the descriptor is mounted already.
  if (session == nullptr || fuse_session_mount(session, "/dev/fd/0") != 0) ::_exit(1);
  ::_exit(fuse_session_loop(session) == 0 ? 0 : 1);
}

}  // namespace

DiskServer::DiskServer(LoggedDisk& disk) {
  const Fd connection = open_file("/dev/fuse", O_RDWR);
  mount_ = mount_detached(
      "fuse", {"source=walcrash", fmt::format("fd={}", connection.get()),
               fmt::format("rootmode={:o}", S_IFREG), fmt::format("user_id={}", ::geteuid()),
               fmt::format("group_id={}", ::getegid())});
  if (!mount_) fail_errno("cannot mount the logged disk through FUSE");
  process_ = ::fork();
  if (process_ < 0) fail_errno("cannot start the server of the logged disk");
  if (process_ == 0) serve(disk, connection.get());
}

DiskServer::~DiskServer() {
  mount_ = Fd();
  while (::waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

Fd DiskServer::open() const {
  return open_file(fmt::format("/proc/self/fd/{}", mount_.get()), O_RDWR);
}

}  // namespace walcrash::conform
