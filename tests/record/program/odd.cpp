// Races, refusals and faults. These have no broken variant.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include <csignal>
#include <vector>

#include "calls.h"

namespace calls {
namespace {

// Four threads each in two processes, through one position.
void crowd() {
  dup2(open_rw(), 77);
  const auto work = [] {
    std::vector<std::jthread> threads;
    for (const char* text : {"a", "bb", "ccc", "dddd"}) {
      threads.emplace_back([text] {
        for (int i = 0; i < 50; ++i) ok(write(77, text, std::strlen(text)));
      });
    }
  };
  const pid_t child = in_child(work);
  work();
  expect(reap(child) == 0);
}

// Kills processes that are busy with calls of every sort.
void massacre() {
  for (int round = 0; round < 30; ++round) {
    const pid_t child = in_child([] {
      static char block[1 << 18];
      const int fd = ok(open("d/big", O_CREAT | O_RDWR, 0644));
      for (char fill = 0;; ++fill) {
        std::memset(block, fill, sizeof block);
        ok(fchmod(fd, 04644));  // so that the tracee makes the write itself
        ok(pwrite(fd, block, sizeof block, fill & 1));
        ok(ftruncate(fd, 10));
        close(ok(open("d/a", O_CREAT | O_TRUNC, 0644)));
        ok(rename("d/a", "d/b"));
        ok(unlink("d/b"));
      }
    });
    usleep(1000 + (round * 137));
    kill(child, SIGKILL);
    expect(reap(child) == SIGKILL);
  }
}

void job_control() {
  const pid_t child = in_child([] {
    raise(SIGSTOP);
    put(open_rw());
  });
  int status = 0;
  expect(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
  usleep(20'000);
  say("stopped\n");
  kill(child, SIGCONT);
  expect(reap(child) == 0);
}

// Files elsewhere get the numbers of ours, with and without a name.
void reuse_numbers() {
  ok(unlink("d/g"));
  for (int i = 0; i < 20; ++i) {
    const int fd = i % 2 == 0 ? open_rw("other", O_CREAT) : open_rw(".", O_TMPFILE);
    unlink("other");
    ok(write(fd, "x", 1));
    close(fd);
  }
}

void own_filter() {
  sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  const sock_fprog program{1, &allow};
  ok(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  expect(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program) <
         0);
  ok(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program));
  put(open_rw());
}

// Runs $SCRIPT as a container does that forbids the call $FORBID.
void forbid() {
  const auto number = static_cast<unsigned>(std::strtol(std::getenv("FORBID"), nullptr, 10));
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program{4, rules};
  ok(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  ok(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program));
  ok(execl("/bin/sh", "sh", "-c", std::getenv("SCRIPT"), nullptr));
}

// The oldest thread must get its turn among busy younger ones.
void busy_threads() {
  const int fd = open_rw();
  std::vector<std::jthread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([fd](const std::stop_token& stop) {
      while (!stop.stop_requested()) ok(pwrite(fd, "x", 1, 0));
    });
  }
  for (int i = 0; i < 10; ++i) say("turn\n");
}

void unavailable() {
  char parameters[256] = {};
  for (const long number : {500L, 100'000L}) {
    expect(syscall(number, 1, parameters) < 0 && errno == ENOSYS);
  }
  put(open_rw());
}

[[gnu::noinline]] void shared_wrapper(int fd) {
  ok(fsync(fd));
}

void two_callers() {
  const int fd = open_rw("d/n", O_CREAT);
  // The compiler cannot unroll this loop of two rounds.
  while (lseek(fd, 1, SEEK_CUR) <= 2) shared_wrapper(fd);
  shared_wrapper(fd);
  say("");
}

// Prints what each step gives.
void fill_disk() {
  static char block[10'000];
  const int fd = open_rw("d/n", O_CREAT);
  const auto show = [](long result) { dprintf(1, "%ld\n", result < 0 ? -errno : result); };
  show(write(fd, block, 5000));
  show(fallocate(fd, 0, 0, 20'000));
  show(write(fd, block, 10'000));
  show(write(fd, block, 1));
  show(pwrite(fd, block, 10'000, 0));
  show(ftruncate(fd, 0));
  show(pwrite(fd, block, 1, 0));
}

// clang-format off
const Form kForms[] = {
  {"crowd", crowd},
  {"massacre", massacre},
  {"job-control", job_control},
  {"reuse-numbers", reuse_numbers},
  {"own-filter", own_filter},
  {"forbid", forbid},
  {"busy-threads", busy_threads},
  {"unavailable", unavailable},
  {"two-callers", two_callers},
  {"fill-disk", fill_disk},
  {"thread-exec", [] {
     std::thread([] { execl("/proc/self/exe", "calls", "write", nullptr); }).join(); }},
  {"leader-exits", [] {
     std::thread([] { usleep(20'000); put(open_rw("d/f", O_TRUNC)); _exit(0); }).detach();
     syscall(SYS_exit, 0); }},
  {"unlinked", [] { const int fd = open_rw("d/g"); ok(unlink("d/g")); put(fd); }},
  {"same-inode", [] { ok(link("d/f", "d/n")); ok(rename("d/f", "d/n")); }},
  {"failures", [] {
     const int fd = open_rw();
     expect(write(open("d/f", O_RDONLY), "x", 1) < 0 && pwrite(fd, "x", 1, -1) < 0 &&
            syscall(SYS_write, fd, 8, 1) < 0 && fsync(open("d/f", O_PATH)) < 0 &&
            mkdir("d/f", 0) < 0 && rmdir("d/f") < 0 && unlink("d/f/") < 0 &&
            open("d/link", O_TRUNC | O_NOFOLLOW) < 0 && open("d/f", O_TRUNC | O_PATH) >= 0);
     put(fd); }},
  {"unmapped", [] {
     auto* memory = static_cast<char*>(mmap(nullptr, 8, PROT_WRITE, MAP_SHARED, open_rw(), 0));
     memory[1] = 'X';
     munmap(memory, 8);
     ok(rename("d/f", "d/n")); }},
  {"remove-pages", [] {
     ok(madvise(mmap(nullptr, 8, PROT_WRITE, MAP_SHARED, open_rw(), 0), 8, MADV_REMOVE)); }},
  {"collapse", [] {
     const int fd = open_rw();
     ok(ftruncate(fd, 1 << 20));
     ok(fallocate(fd, FALLOC_FL_COLLAPSE_RANGE, 0, 1 << 16)); }},
  {"whiteout", [] { ok(renameat2(AT_FDCWD, "d/f", AT_FDCWD, "d/n", RENAME_WHITEOUT)); }},
  {"ioctl", [] { if (ioctl(open_rw(), _IO('f', 12)) != 0) _exit(kUnsupported); }},  // ext4's ALLOC_DA_BLKS
  {"queries", [] {
     char answer[256] = {};
     const int fd = open_rw();
     ioctl(fd, _IOWR('f', 134, int), answer);  // FS_IOC_MEASURE_VERITY
     ioctl(fd, _IOW('f', 41, int), answer);    // EXT4_IOC_GETSTATE
     expect(ioctl(fd, _IOW('X', 250, int), answer) < 0);
     put(fd); }},
#ifdef __x86_64__
  {"x32", [] { syscall(0x40000000 | SYS_getpid); }},
#endif
};
// clang-format on

}  // namespace

std::span<const Form> odd_forms() {
  return kForms;
}

}  // namespace calls
