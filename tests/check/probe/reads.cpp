#include <dirent.h>
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <thread>

#include <fmt/format.h>

#include "probe.h"

namespace walcrash::probe {
namespace {

using Reads = std::map<std::string, Read>;

// Where the tests' workloads change a file: a little way into its third page.
constexpr off_t kPage = 8192;
constexpr off_t kSpot = 8200;
constexpr std::size_t kLength = 4;

int open_at_spot(const char* path, int flags = O_RDONLY) {
  const int fd = ::open(path, flags);
  ::lseek(fd, kSpot, SEEK_SET);
  return fd;
}

// `call` fills the buffer that it is given.
void show_filled(const std::function<long(char*)>& call) {
  std::string bytes(kLength, '\0');
  const long result = call(bytes.data());
  show(result, bytes);
}

void show_read(int fd) {
  show_filled([&](char* out) { return ::read(fd, out, kLength); });
}

void show_spot(int fd, off_t offset = kSpot) {
  show_filled([&](char* out) { return ::pread(fd, out, kLength, offset); });
}

// The spot is in the second buffer.
void show_vector(const std::function<long(const iovec*)>& call) {
  show_filled([&](char* out) {
    std::array<char, 4096> before{};
    const std::array<iovec, 2> buffers{{{before.data(), before.size()}, {out, kLength}}};
    return call(buffers.data());
  });
}

void show_piped(const std::function<long(int)>& call) {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) == 0 && show(call(ends[1])) > 0) show_read(ends[0]);
}

// `call` copies the spot into a new file.
void show_copied(const std::function<long(int)>& call, off_t offset = 0) {
  const int copy = ::open("..", O_RDWR | O_TMPFILE, 0600);
  show(call(copy));
  show_spot(copy, offset);
}

char* map_page(const char* path, off_t offset, int flags) {
  return static_cast<char*>(::mmap(nullptr, 1, PROT_READ, flags, ::open(path, O_RDWR), offset));
}

Reads byte_reads() {
  constexpr off_t kBefore = kSpot - 4096;
  return {
      {"read", [](auto path) { show_read(open_at_spot(path)); }},
      {"pread", [](auto path) { show_spot(::open(path, O_RDONLY)); }},
      {"readv",
       [](auto path) {
         const int fd = ::open(path, O_RDONLY);
         ::lseek(fd, kBefore, SEEK_CUR);
         show_vector([&](auto buffers) { return ::readv(fd, buffers, 2); });
       }},
      {"preadv",
       [](auto path) {
         show_vector(
             [&](auto buffers) { return ::preadv(::open(path, O_RDONLY), buffers, 2, kBefore); });
       }},
      {"preadv2",
       [](auto path) {
         show_filled([&](char* out) {
           const iovec buffer{out, kLength};
           return ::preadv2(open_at_spot(path), &buffer, 1, -1, 0);
         });
       }},
      {"thread", [](auto path) { std::thread(show_read, open_at_spot(path)).join(); }},
      {"shared-position",
       [](auto path) {
         const int fd = ::open(path, O_RDONLY);
         if (::fork() == 0) ::_exit(::lseek(fd, kSpot, SEEK_SET) < 0);
         ::wait(nullptr);
         show_read(::dup(fd));
       }},
      {"mmap", [](auto path) { show(map_page(path, kPage, MAP_PRIVATE)[kSpot - kPage]); }},
      {"mremap",
       [](auto path) {
         void* grown = ::mremap(map_page(path, 4096, MAP_SHARED), 4096, 8192, MREMAP_MAYMOVE);
         show(static_cast<char*>(grown)[kSpot - 4096]);
       }},
      {"remap_file_pages",
       [](auto path) {
         char* page = map_page(path, 0, MAP_SHARED);
         ::remap_file_pages(page, 4096, 0, kPage / 4096, 0);
         show(page[kSpot - kPage]);
       }},
  };
}

// Sends the descriptor to the server at $SERVER, which answers with the spot.
void ask_server(int fd);

Reads copies() {
  return {
      {"sendfile",
       [](auto path) {
         show_piped([&](int out) { return ::sendfile(out, open_at_spot(path), nullptr, kLength); });
       }},
      {"splice",
       [](auto path) {
         off_t at = kSpot;
         show_piped([&](int out) {
           return ::splice(::open(path, O_RDONLY), &at, out, nullptr, kLength, 0);
         });
       }},
      {"copy_file_range",
       [](auto path) {
         show_copied([&](int out) {
           return ::copy_file_range(open_at_spot(path), nullptr, out, nullptr, kLength, 0);
         });
       }},
      {"copy-within",
       [](auto path) {
         const int fd = ::open(path, O_RDWR);
         off_t from = kSpot;
         show(::copy_file_range(fd, &from, fd, nullptr, kLength, 0));
         show_spot(fd, 0);
       }},
      {"clone",
       [](auto path) {
         show_copied([&](int out) { return ::ioctl(out, FICLONE, ::open(path, O_RDONLY)); }, kSpot);
       }},
      {"pass", [](auto path) { ask_server(::open(path, O_RDONLY)); }},
      {"by-handle",
       [](auto path) {
         alignas(file_handle) std::array<char, sizeof(file_handle) + MAX_HANDLE_SZ> room{};
         auto* handle = reinterpret_cast<file_handle*>(room.data());
         handle->handle_bytes = MAX_HANDLE_SZ;
         int mount = 0;
         ::name_to_handle_at(AT_FDCWD, path, handle, &mount, 0);
         const int fd = ::open_by_handle_at(AT_FDCWD, handle, O_RDONLY);
         show_spot(fd >= 0 ? fd : ::open(path, O_RDONLY));
       }},
  };
}

// Each changes the file, and then reads the spot.
Read after(int flags, const std::function<void(int)>& change) {
  return [=](const char* path) {
    const int fd = open_at_spot(path, flags);
    change(fd);
    show_spot(fd);
  };
}

Reads reads_after_changes() {
  return {
      {"overwritten", after(O_RDWR, [](int fd) { show(::write(fd, "mine", 4)); })},
      {"partly-overwritten", after(O_RDWR, [](int fd) { show(::write(fd, "min", 3)); })},
      {"failed-write", after(O_RDONLY, [](int fd) { show(::write(fd, "mine", 4)); })},
      {"faulty-write", after(O_RDWR, [](int fd) { show(::syscall(SYS_write, fd, 8, 4)); })},
      {"appending-pwrite",
       after(O_RDWR | O_APPEND, [](int fd) { show(::pwrite(fd, "mine", 4, kSpot)); })},
      {"cut-behind", after(O_RDWR, [](int fd) { show(::ftruncate(fd, kSpot + 2)); })},
      {"failed-cut", after(O_RDONLY, [](int fd) { show(::ftruncate(fd, 0)); })},
      {"cut-and-grown", after(O_RDWR | O_TRUNC, [](int fd) { show(::ftruncate(fd, 2 * kSpot)); })},
      {"collapsed",
       [](auto path) {
         const int fd = ::open(path, O_RDWR);
         const bool moved = ::fallocate(fd, FALLOC_FL_COLLAPSE_RANGE, 0, 4096) == 0;
         show_spot(fd, moved ? kSpot - 4096 : kSpot);
       }},
  };
}

Reads size_reads() {
  return {
      {"seek-end", [](auto path) { show(::lseek(::open(path, O_RDONLY), 0, SEEK_END)); }},
      {"seek-data", [](auto path) { show(::lseek(::open(path, O_RDONLY), 0, SEEK_DATA)); }},
      {"seek-hole", [](auto path) { show(::lseek(::open(path, O_RDONLY), kSpot, SEEK_HOLE)); }},
      {"fstat",
       [](auto path) {
         struct stat status{};
         ::syscall(SYS_fstat, ::open(path, O_PATH), &status);
         show(status.st_size);
       }},
      {"fionread",
       [](auto path) {
         int count = 0;
         ::ioctl(::open(path, O_RDONLY), FIONREAD, &count);
         show(count);
       }},
      {"fiemap",
       [](auto path) {
         fiemap extents{.fm_length = FIEMAP_MAX_OFFSET};
         const int fd = ::open(path, O_RDONLY);
         const bool works = ::ioctl(fd, FS_IOC_FIEMAP, &extents) == 0;
         show(works ? extents.fm_mapped_extents : ::lseek(fd, 0, SEEK_DATA));
       }},
      {"append",
       [](auto path) {
         const int fd = ::open(path, O_WRONLY | O_APPEND);
         show(::write(fd, "x", 1));
         show(::lseek(fd, 0, SEEK_CUR));
       }},
      {"rwf-append",
       [](auto path) {
         const int fd = ::open(path, O_WRONLY);
         char byte = 'x';
         const iovec buffer{&byte, 1};
         show(::pwritev2(fd, &buffer, 1, -1, RWF_APPEND));
         show(::lseek(fd, 0, SEEK_CUR));
       }},
      {"write-then-end",
       [](auto path) {
         const int fd = ::open(path, O_WRONLY);
         show(::write(fd, "x", 1));
         show(::lseek(fd, 0, SEEK_END));
       }},
  };
}

long with_address(const char* path, int (*call)(int, const sockaddr*, socklen_t), int socket) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  return call(socket, reinterpret_cast<sockaddr*>(&address), sizeof address);
}

void ask_server(int fd) {
  const int socket = ::socket(AF_UNIX, SOCK_STREAM, 0);
  show(with_address(std::getenv("SERVER"), ::connect, socket));
  char byte = 0;
  iovec buffer{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fd)> control{};
  msghdr message{.msg_iov = &buffer,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  cmsghdr* part = CMSG_FIRSTHDR(&message);
  *part = {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(part), &fd, sizeof fd);
  show(::sendmsg(socket, &message, 0));
  show_read(socket);
}

Reads lookups() {
  return {
      {"open", [](auto path) { show(::open(path, O_RDONLY)); }},
      {"open-path", [](auto path) { show(::open(path, O_PATH)); }},
      {"open-excl", [](auto path) { show(::open(path, O_CREAT | O_EXCL, 0600)); }},
      {"openat2",
       [](auto path) {
         const open_how how{.resolve = RESOLVE_IN_ROOT};
         show(::syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how));
       }},
      {"access", [](auto path) { show(::access(path, F_OK)); }},
      {"access-x", [](auto path) { show(::faccessat(AT_FDCWD, path, X_OK, AT_EACCESS)); }},
      {"readlink",
       [](auto path) { show_filled([&](char* out) { return ::readlink(path, out, kLength); }); }},
      {"chdir", [](auto path) { show(::chdir(path)); }},
      {"statfs",
       [](auto path) {
         struct statfs status{};
         show(::statfs(path, &status));
       }},
      {"getxattr", [](auto path) { show(::getxattr(path, "user.x", nullptr, 0)); }},
      {"setxattr", [](auto path) { show(::setxattr(path, "user.x", "x", 1, 0)); }},
      {"utimensat", [](auto path) { show(::utimensat(AT_FDCWD, path, nullptr, 0)); }},
      {"inotify", [](auto path) { show(::inotify_add_watch(::inotify_init(), path, IN_OPEN)); }},
      {"chmod", [](auto path) { show(::chmod(path, 0700)); }},
      {"truncate", [](auto path) { show(::truncate(path, 0)); }},
      {"execve", [](auto path) { show(::execl(path, path, nullptr)); }},
      {"mkdir", [](auto path) { show(::mkdir(path, 0700)); }},
      {"mkfifo", [](auto path) { show(::mkfifo(path, 0600)); }},
      {"symlink", [](auto path) { show(::symlink("x", path)); }},
      {"link-from", [](auto path) { show(::link(path, "other")); }},
      {"link-to", [](auto path) { show(::link("f", path)); }},
      {"unlink", [](auto path) { show(::unlink(path)); }},
      {"rmdir", [](auto path) { show(::rmdir(path)); }},
      {"rmdir-at", [](auto path) { show(::unlinkat(AT_FDCWD, path, AT_REMOVEDIR)); }},
      {"rename-from", [](auto path) { show(::rename(path, "other")); }},
      {"rename-to",
       [](auto path) { show(::renameat2(AT_FDCWD, "f", AT_FDCWD, path, RENAME_NOREPLACE)); }},
      {"rename-onto", [](auto path) { show(::mkdir("mine", 0700) + ::rename("mine", path)); }},
      {"bind",
       [](auto path) { show(with_address(path, ::bind, ::socket(AF_UNIX, SOCK_STREAM, 0))); }},
      {"connect",
       [](auto path) { show(with_address(path, ::connect, ::socket(AF_UNIX, SOCK_STREAM, 0))); }},
      {"tmpfile", [](auto path) { show(::ftruncate(::open(path, O_TMPFILE | O_RDWR, 0600), 1)); }},
  };
}

}  // namespace

Reads reads() {
  Reads all;
  for (Reads some : {byte_reads(), copies(), reads_after_changes(), size_reads(), lookups()}) {
    all.merge(some);
  }
  return all;
}

}  // namespace walcrash::probe
