// Each way to change a directory, and to print a mark.
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "calls.h"

namespace calls {
namespace {

int folder() {
  return ok(open("d", O_RDONLY));
}

// For the result of a call that has changed d.
void in_d(long result) {
  ok(result);
  secure("d");
}

int temporary() {
  const int fd = open_rw("d", O_TMPFILE);
  ok(write(fd, "new", 3));
  ok(fsync(fd));
  return fd;
}

// The mark comes after the sync, or if broken before it.
void mark_by(void (*print)(const iovec& line)) {
  static char text[] = "mark\n";
  const int fd = open_rw();
  ok(write(fd, "new", 3));
  secure(fd);
  print({text, 5});
  if (broken()) ok(fsync(fd));
}

int pipe_with(const iovec& line) {
  int ends[2];
  ok(pipe(ends));
  ok(writev(ends[1], &line, 1));
  return ends[0];
}

// clang-format off
const Form kForms[] = {
  {"openat", [] { in_d(openat(folder(), "n", O_CREAT | O_EXCL, 0644)); }},
  {"dangling", [] { ok(symlink("d/n", "ahead")); in_d(open("ahead", O_CREAT, 0644)); }},
  {"mkdirat", [] { in_d(mkdirat(folder(), "sub/../n//", 0755)); }},
  {"mknodat", [] { in_d(mknodat(folder(), "n", S_IFIFO | 0644, 0)); }},
  {"bind", [] {
     const sockaddr_un name{AF_UNIX, "d/n"};
     in_d(bind(socket(AF_UNIX, SOCK_STREAM, 0), reinterpret_cast<const sockaddr*>(&name), sizeof name)); }},
  {"symlinkat", [] { in_d(symlinkat("g", folder(), "n")); }},
  {"linkat", [] { in_d(linkat(folder(), "link", folder(), "n", 0)); }},
  {"linkat-follow", [] { in_d(linkat(folder(), "link", folder(), "n", AT_SYMLINK_FOLLOW)); }},
  {"link-back", [] { in_d(link("alias", "d/n")); }},
  {"tmpfile", [] {
     dup2(temporary(), 77);
     in_d(linkat(AT_FDCWD, "/proc/self/fd/77", folder(), "n", AT_SYMLINK_FOLLOW)); }},
  {"tmpfile-empty", [] {
     if (geteuid() != 0) _exit(kUnsupported);
     const int fd = temporary();
     in_d(linkat(fd, "", folder(), "n", AT_EMPTY_PATH));
     put(fd); }},
  {"unlinkat", [] { in_d(unlinkat(folder(), "link", 0)); }},
  {"removedir", [] { in_d(unlinkat(folder(), "sub/", AT_REMOVEDIR)); }},
  {"renameat", [] { in_d(renameat(folder(), "g", AT_FDCWD, "door/f")); }},
  {"noreplace", [] {
     expect(renameat2(folder(), "g", folder(), "f", RENAME_NOREPLACE) < 0);
     in_d(renameat2(folder(), "g", folder(), "n", RENAME_NOREPLACE)); }},
  {"exchange", [] { in_d(renameat2(folder(), "g", folder(), "sub", RENAME_EXCHANGE)); }},
  {"moved-cwd", [] {
     const int top = folder();
     ok(chdir("d/sub"));
     ok(renameat(top, "sub", top, "n"));
     ok(mkdir("inner", 0755));
     secure(".");
     secure(top); }},
  {"moved-open", [] { const int fd = open_rw(); ok(rename("d/f", "d/n")); ok(fsync(folder())); put(fd); }},
#ifdef SYS_open
  {"open", [] { in_d(syscall(SYS_open, "d/n", O_CREAT, 0644)); }},
  {"creat", [] { in_d(syscall(SYS_creat, "d/n", 0644)); }},
  {"mkdir", [] { in_d(syscall(SYS_mkdir, "d/n", 0755)); }},
  {"mknod", [] { in_d(syscall(SYS_mknod, "d/n", S_IFREG | 0644, 0)); }},
  {"symlink", [] { in_d(syscall(SYS_symlink, "g", "d/n")); }},
  {"link", [] { in_d(syscall(SYS_link, "d/g", "d/n")); }},
  {"unlink", [] { in_d(syscall(SYS_unlink, "d/g")); }},
  {"rmdir", [] { in_d(syscall(SYS_rmdir, "d/sub")); }},
  {"rename", [] { in_d(syscall(SYS_rename, "d/g", "d/n")); }},
#endif

  {"mark-writev", [] { mark_by([](const iovec& line) { ok(writev(dup(1), &line, 1)); }); }},
  {"mark-reopened", [] {
     mark_by([](const iovec& line) { ok(writev(open("/dev/stdout", O_WRONLY | O_TRUNC), &line, 1)); }); }},
  {"mark-pwritev2", [] { mark_by([](const iovec& line) { ok(pwritev2(1, &line, 1, -1, 0)); }); }},
  {"mark-splice", [] {
     mark_by([](const iovec& line) { ok(splice(pipe_with(line), nullptr, 1, nullptr, 5, 0)); }); }},
  {"mark-sendfile", [] {
     mark_by([](const iovec& line) {
       const int fd = open_rw("line", O_CREAT);
       ok(pwritev(fd, &line, 1, 0));
       ok(sendfile(1, fd, nullptr, 5)); }); }},
};
// clang-format on

}  // namespace

std::span<const Form> name_forms() {
  return kForms;
}

}  // namespace calls
