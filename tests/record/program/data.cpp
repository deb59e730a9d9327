// Each way to change a file, to reach it and to sync it.
#include <linux/fs.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

#include "calls.h"

namespace calls {
namespace {

char text[] = "new";
const iovec kParts[] = {{text, 1}, {text + 1, 2}};

// Runs `change` on d/f, and secures it.
template <typename Change>
void change_f(Change change, int flags = 0) {
  const int fd = open_rw("d/f", flags);
  ok(change(fd));
  secure(fd);
}

void allocate(int mode, off_t offset, off_t length) {
  change_f([&](int fd) { return fallocate(fd, mode, offset, length); });
}

// Writes to d/f, and syncs by `right`, or if broken by `wrong`.
template <typename Right, typename Wrong>
void sync_by(Right right, Wrong wrong) {
  const int fd = open_rw();
  ok(write(fd, "new", 3));
  ok(broken() ? wrong(fd) : right(fd));
}

void through_socket() {
  int ends[2];
  ok(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  iovec byte{text, 0};
  msghdr message{
      .msg_iov = &byte, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  int fd = 0;
  const pid_t child = ok(fork());
  if (child == 0) {
    fd = open_rw();
    std::memcpy(CMSG_DATA(header), &fd, sizeof fd);
    _exit(sendmsg(ends[0], &message, 0) < 0);
  }
  expect(reap(child) == 0);
  ok(recvmsg(ends[1], &message, 0));
  std::memcpy(&fd, CMSG_DATA(header), sizeof fd);
  put(fd);
}

// The pipe is still empty when the splice begins, and its writer makes trapped calls first.
void splice_from_pipe() {
  int ends[2];
  ok(pipe(ends));
  std::thread writer([&] {
    usleep(20'000);
    ok(write(ends[1], "new", 3));
  });
  change_f([&](int fd) { return splice(ends[0], nullptr, fd, nullptr, 100, 0); });
  writer.join();
}

void store_and_msync(int protection) {
  auto* memory = static_cast<char*>(mmap(nullptr, 8, protection, MAP_SHARED, open_rw(), 0));
  if (protection == PROT_READ) ok(mprotect(memory, 8, PROT_READ | PROT_WRITE));
  std::memcpy(memory, text, 3);
  ok(msync(memory, 8, broken() ? MS_ASYNC : MS_SYNC));
}

// With a limit on its files' size, the tracee must make its writes itself.
void limit_size(rlim_t bytes) {
  const rlimit limit{bytes, bytes};
  ok(setrlimit(RLIMIT_FSIZE, &limit));
}

// clang-format off
const Form kForms[] = {
  {"write", [] { put(open_rw()); }},
  {"pwrite", [] { change_f([](int fd) { return pwrite(fd, "new", 3, 5000); }); }},
  {"writev", [] { change_f([](int fd) { return writev(fd, kParts, 2); }); }},
  {"pwritev", [] { change_f([](int fd) { return pwritev(fd, kParts, 2, 2); }); }},
  {"pwritev2", [] { change_f([](int fd) { lseek(fd, 4, SEEK_SET); return pwritev2(fd, kParts, 2, -1, 0); }); }},
  {"append", [] { put(open_rw("d/f", O_APPEND)); }},
  {"append-pwrite", [] { change_f([](int fd) { return pwrite(fd, "new", 3, 1); }, O_APPEND); }},
  {"append-flag", [] { change_f([](int fd) { return pwritev2(fd, kParts, 2, 1, RWF_APPEND); }); }},
  {"append-fcntl", [] { const int fd = open_rw(); ok(fcntl(fd, F_SETFL, O_APPEND)); put(fd); }},
  {"append-not", [] { change_f([](int fd) { return pwritev2(fd, kParts, 2, 1, 0x20); }, O_APPEND); }},
  {"own-writev", [] { limit_size(99); change_f([](int fd) { return writev(fd, kParts, 2); }); }},
  {"own-append", [] { limit_size(99); put(open_rw("d/f", O_APPEND)); }},
  {"partial", [] { limit_size(10); put(open_rw("d/f", O_APPEND)); }},
  {"direct", [] {
     alignas(4096) static char block[4096] = "new";
     if (open("d/f", O_DIRECT) < 0) _exit(kUnsupported);
     change_f([](int fd) { return write(fd, block, sizeof block); }, O_DIRECT); }},
  {"sendfile", [] { change_f([](int fd) { return sendfile(fd, open_rw("source"), nullptr, 99); }); }},
  {"copy_file_range", [] {
     off64_t from = 1;
     off64_t to = 4;
     change_f([&](int fd) { return copy_file_range(open_rw("source"), &from, fd, &to, 99, 0); }); }},
  {"splice", splice_from_pipe},
  {"clone", [] { const int fd = open_rw(); expect(ioctl(fd, FICLONE, open_rw("source")) < 0); put(fd); }},
  {"o_trunc", [] { secure(open_rw("d/f", O_TRUNC)); }},
  {"truncate", [] { ok(truncate("d/link", 2)); secure("d/f"); }},
  {"ftruncate", [] { change_f([](int fd) { return ftruncate(fd, 20); }); }},
  {"fallocate", [] { allocate(0, 4, 20); }},
  {"punch", [] { allocate(FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 4, 20); }},
  {"zero", [] { allocate(FALLOC_FL_ZERO_RANGE, 4, 20); }},
  {"chmod", [] { ok(chmod("d/link", 0600)); secure("d/f"); }},
  {"fchmod", [] { change_f([](int fd) { return fchmod(fd, 0600); }); }},
  {"fchmodat2", [] { change_f([](int fd) { return syscall(452, fd, "", 0600, AT_EMPTY_PATH); }); }},
  {"chown", [] { ok(chown("d/f", 1, 2)); secure("d/f"); }},
  {"setxattr", [] { change_f([](int fd) { return syscall(SYS_fsetxattr, fd, "user.a", "1\0002", 3, 0); }); }},
  {"removexattr", [] { change_f([](int fd) { return syscall(SYS_fremovexattr, fd, "user.a"); }); }},
  {"acl", [] {
     // The version, then the owner's, the group's and the others' entries.
     const unsigned list[] = {2, 0x60001, ~0U, 0x00004, ~0U, 0x00020, ~0U};
     ok(syscall(SYS_setxattr, "d/f", "system.posix_acl_access", list, sizeof list, 0));
     secure("d/f"); }},

  {"dup", [] { const int fd = open_rw(); const int copy = dup2(fd, 77); close(fd); put(copy); }},
  {"fork", [] { dup2(open_rw(), 77); expect(reap(in_child([] { put(77); })) == 0); }},
  {"thread", [] { std::thread([] { put(open_rw()); }).join(); }},
  {"own-table", [] {
     const int fd = open_rw("d/g");
     std::thread([&] { ok(unshare(CLONE_FILES)); put(dup2(open_rw(), fd)); }).join(); }},
  {"untraced", [] {
     const int child = ok(syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0));
     if (child == 0) { put(open_rw()); _exit(0); }
     expect(reap(child) == 0); }},
  {"undumpable", [] { ok(prctl(PR_SET_DUMPABLE, 0)); put(open_rw()); }},
  {"scm_rights", through_socket},
  {"pidfd_getfd", [] {
     put(ok(syscall(SYS_pidfd_getfd, ok(syscall(SYS_pidfd_open, getpid(), 0)), open_rw(), 0))); }},
  {"hard-link", [] { put(open_rw("alias")); }},
  {"dot-dot", [] { secure(open_rw("deep/../f", O_TRUNC)); }},
  {"proc-fd", [] { dup2(ok(open("d/f", O_PATH)), 77); secure(open_rw("/dev/fd/77", O_TRUNC)); }},
  {"proc-cwd", [] { ok(chdir("d")); secure(open_rw("/proc/thread-self/cwd/f", O_TRUNC)); }},
  {"in-root", [] {
     const open_how how{.flags = O_RDWR | O_TRUNC, .resolve = RESOLVE_IN_ROOT};
     secure(ok(syscall(SYS_openat2, open("d", O_PATH), "/../f", &how, sizeof how))); }},
  {"by-handle", [] {
     alignas(file_handle) char room[sizeof(file_handle) + MAX_HANDLE_SZ] = {};
     auto* handle = reinterpret_cast<file_handle*>(room);
     handle->handle_bytes = MAX_HANDLE_SZ;
     int mount = 0;
     ok(name_to_handle_at(AT_FDCWD, "d/f", handle, &mount, 0));
     secure(ok(open_by_handle_at(open(".", O_RDONLY), handle, O_RDWR | O_TRUNC))); }},

  {"fdatasync", [] {
     sync_by(fdatasync, [](int fd) { return sync_file_range(fd, 0, 0, 7); }); }},
  {"fsync-alias", [] {
     sync_by([](int) { return fsync(open_rw("alias")); }, [](int) { return fsync(open_rw("d/g")); }); }},
  {"syncfs", [] {
     sync_by([](int) { return syncfs(open_rw("source")); },
             [](int) { return syncfs(open("/proc", O_RDONLY)); }); }},
  {"sync", [] { sync_by([](int) { sync(); return 0; }, close); }},
  {"o_dsync", [] { ok(write(open_rw("d/f", broken() ? 0 : O_DSYNC), "new", 3)); }},
  {"o_sync", [] {
     const int fd = open_rw("d/f", broken() ? 0 : O_SYNC);
     ok(fcntl(fd, F_SETFL, O_SYNC));  // which Linux ignores
     ok(write(fd, "new", 3)); }},
  {"rwf_dsync", [] { ok(pwritev2(open_rw(), kParts, 2, 0, broken() ? 0 : RWF_DSYNC)); }},
  {"rwf_sync", [] { ok(pwritev2(open_rw(), kParts, 2, 0, broken() ? 0 : RWF_SYNC)); }},
  {"msync-write", [] {
     const int source = broken() ? open("d/f", O_RDONLY) : open_rw();
     void* memory = mmap(nullptr, 8, PROT_READ, MAP_SHARED, source, 0);
     expect(mmap(nullptr, 8, PROT_READ, MAP_SHARED, open_rw(), 0) != MAP_FAILED);
     ok(write(open_rw(), "new", 3));
     ok(msync(memory, 8, MS_SYNC)); }},
  {"mmap", [] { store_and_msync(PROT_READ | PROT_WRITE); }},
  {"mprotect", [] { store_and_msync(PROT_READ); }},
};
// clang-format on

}  // namespace

std::span<const Form> data_forms() {
  return kForms;
}

}  // namespace calls
