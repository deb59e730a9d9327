#include "walcrash/tracer/calls.h"

#include <algorithm>

namespace walcrash::tracer {
namespace {

using enum Op;
using enum Arg;

constexpr int kNo = Call::kAbsent;

// The name, the numbers on x86-64 and on aarch64, what it does, and its arguments in order.
constexpr Call kCalls[] = {
    // Opening and reading.
    {"open", 2, kNo, kOpen, {kPath, kFlags, kMode}},
    {"creat", 85, kNo, kOpen, {kPath, kMode}},
    {"openat", 257, 56, kOpen, {kFd, kPath, kFlags, kMode}},
    {"openat2", 437, 437, kOpen, {kFd, kPath, kOpenHow}},
    {"open_by_handle_at", 304, 265, kOpenByHandle, {kFd, kOther, kFlags}, Aside::kUnseen},
    {"read", 0, 63, kRead, {kFd, kBuffer, kLength}},
    {"pread64", 17, 67, kRead, {kFd, kBuffer, kLength, kOffset}},
    {"readv", 19, 65, kRead, {kFd, kVector, kLength}},
    {"preadv", 295, 69, kRead, {kFd, kVector, kLength, kOffset}},
    {"preadv2", 327, 286, kRead, {kFd, kVector, kLength, kOffset, kOffsetHigh, kFlags}},
    {"lseek", 8, 62, kSeek, {kFd, kOffset, kFlags}},
    {"getdents", 78, kNo, kList, {kFd, kBuffer, kLength}},
    {"getdents64", 217, 61, kList, {kFd, kBuffer, kLength}},
    {"stat", 4, kNo, kStat, {kPath, kBuffer}},
    {"lstat", 6, kNo, kStat, {kName, kBuffer}},
    {"fstat", 5, 80, kStat, {kFd, kBuffer}},
    {"newfstatat", 262, 79, kStat, {kFd, kPath, kBuffer, kAtFlags}},
    {"statx", 332, 291, kStat, {kFd, kPath, kAtFlags, kFlags, kBuffer}},
    {"name_to_handle_at", 303, 264, kStat, {kFd, kName, kOther, kOther, kAtFlags}},
    {"access", 21, kNo, kAccess, {kPath}},
    {"faccessat", 269, 48, kAccess, {kFd, kPath}},
    {"faccessat2", 439, 439, kAccess, {kFd, kPath, kOther, kAtFlags}},
    {"readlink", 89, kNo, kReadlink, {kName}},
    {"readlinkat", 267, 78, kReadlink, {kFd, kName}},
    {"execve", 59, 221, kExecute, {kPath, kWords}},
    {"execveat", 322, 281, kExecute, {kFd, kPath, kWords, kOther, kAtFlags}},
    {"uselib", 134, kNo, kExecute, {kPath}, Aside::kUnseen},
    {"ioctl", 16, 29, kIoctl, {kFd, kRequest, kBuffer}},

    // Calls that only look a file up. A file's time is taken at the end of the run.
    {"chdir", 80, 49, kLookup, {kPath}, Aside::kChdir},
    {"fchdir", 81, 50, kLookup, {kFd}, Aside::kChdir},
    {"chroot", 161, 51, kLookup, {kPath}, Aside::kUnseen},
    {"statfs", 137, 43, kLookup, {kPath}},
    {"utime", 132, kNo, kLookup, {kPath}},
    {"utimes", 235, kNo, kLookup, {kPath}},
    {"futimesat", 261, kNo, kLookup, {kFd, kPath}},
    {"utimensat", 280, 88, kLookup, {kFd, kPath, kOther, kAtFlags}},
    {"getxattr", 191, 8, kLookup, {kPath}},
    {"lgetxattr", 192, 9, kLookup, {kName}},
    {"fgetxattr", 193, 10, kLookup, {kFd}},
    {"getxattrat", 464, 464, kLookup, {kFd, kPath, kAtFlags}},
    {"listxattr", 194, 11, kLookup, {kPath}},
    {"llistxattr", 195, 12, kLookup, {kName}},
    {"flistxattr", 196, 13, kLookup, {kFd}},
    {"listxattrat", 465, 465, kLookup, {kFd, kPath, kAtFlags}},
    {"file_getattr", 468, 468, kLookup, {kFd, kPath, kOther, kOther, kAtFlags}},
    {"inotify_add_watch", 254, 27, kLookup, {kOther, kPath}},
    {"fanotify_mark", 301, 263, kLookup, {kOther, kOther, kOther, kFd, kPath}},

    // Sockets with names.
    {"bind", 49, 200, kBind, {kOther, kSocketAddress, kLength}},
    {"connect", 42, 203, kConnect, {kOther, kSocketAddress, kLength}},
    {"sendto",
     44,
     206,
     kConnect,
     {kFd, kBuffer, kOther, kOther, kSocketAddress, kLength},
     Aside::kStream},
    {"sendmsg", 46, 211, kConnect, {kFd, kMessage}, Aside::kSend},
    {"sendmmsg", 307, 269, kConnect, {kFd, kMessage, kLength}, Aside::kSend},

    // Changing a file.
    {"write", 1, 64, kWrite, {kFd, kBuffer, kLength}},
    {"pwrite64", 18, 68, kWrite, {kFd, kBuffer, kLength, kOffset}},
    {"writev", 20, 66, kWrite, {kFd, kVector, kLength}},
    {"pwritev", 296, 70, kWrite, {kFd, kVector, kLength, kOffset}},
    {"pwritev2", 328, 287, kWrite, {kFd, kVector, kLength, kOffset, kOffsetHigh, kFlags}},
    {"sendfile", 40, 71, kCopy, {kNewFd, kFd, kOffsetAt, kLength}},
    {"splice", 275, 76, kCopy, {kFd, kOffsetAt, kNewFd, kNewOffsetAt, kLength, kFlags}},
    {"copy_file_range", 326, 285, kCopy, {kFd, kOffsetAt, kNewFd, kNewOffsetAt, kLength}},
    {"truncate", 76, 45, kTruncate, {kPath, kLength}},
    {"ftruncate", 77, 46, kTruncate, {kFd, kLength}},
    {"fallocate", 285, 47, kFallocate, {kFd, kFlags, kOffset, kLength}},
    {"chmod", 90, kNo, kChmod, {kPath, kMode}},
    {"fchmod", 91, 52, kChmod, {kFd, kMode}},
    {"fchmodat", 268, 53, kChmod, {kFd, kPath, kMode}},
    {"fchmodat2", 452, 452, kChmod, {kFd, kPath, kMode, kAtFlags}},
    {"chown", 92, kNo, kChmod, {kPath, kUser, kGroup}},
    {"lchown", 94, kNo, kChmod, {kName, kUser, kGroup}},
    {"fchown", 93, 55, kChmod, {kFd, kUser, kGroup}},
    {"fchownat", 260, 54, kChmod, {kFd, kPath, kUser, kGroup, kAtFlags}},
    {"setxattr", 188, 5, kSetXattr, {kPath, kAttribute, kBuffer, kLength}},
    {"lsetxattr", 189, 6, kSetXattr, {kName, kAttribute, kBuffer, kLength}},
    {"fsetxattr", 190, 7, kSetXattr, {kFd, kAttribute, kBuffer, kLength}},
    {"setxattrat", 463, 463, kSetXattr, {kFd, kPath, kAtFlags, kAttribute}},
    {"removexattr", 197, 14, kSetXattr, {kPath, kAttribute}},
    {"lremovexattr", 198, 15, kSetXattr, {kName, kAttribute}},
    {"fremovexattr", 199, 16, kSetXattr, {kFd, kAttribute}},
    {"removexattrat", 466, 466, kSetXattr, {kFd, kPath, kAtFlags, kAttribute}},

    // Changing a directory.
    {"mkdir", 83, kNo, kMkdir, {kName, kMode}},
    {"mkdirat", 258, 34, kMkdir, {kFd, kName, kMode}},
    {"mknod", 133, kNo, kMknod, {kName, kMode}},
    {"mknodat", 259, 33, kMknod, {kFd, kName, kMode}},
    {"symlink", 88, kNo, kSymlink, {kBuffer, kName}},
    {"symlinkat", 266, 36, kSymlink, {kBuffer, kFd, kName}},
    {"link", 86, kNo, kLink, {kName, kNewName}},
    {"linkat", 265, 37, kLink, {kFd, kName, kNewFd, kNewName, kAtFlags}},
    {"unlink", 87, kNo, kUnlink, {kName}},
    {"unlinkat", 263, 35, kUnlink, {kFd, kName, kAtFlags}},
    {"rmdir", 84, kNo, kRmdir, {kName}},
    {"rename", 82, kNo, kRename, {kName, kNewName}},
    {"renameat", 264, 38, kRename, {kFd, kName, kNewFd, kNewName}},
    {"renameat2", 316, 276, kRename, {kFd, kName, kNewFd, kNewName, kFlags}},

    // Syncing.
    {"fsync", 74, 82, kFsync, {kFd}},
    {"fdatasync", 75, 83, kFdatasync, {kFd}},
    {"sync_file_range", 277, 84, kSyncFileRange, {kFd, kOffset, kLength, kFlags}},
    {"syncfs", 306, 267, kSyncfs, {kFd}},
    {"sync", 162, 81, kSyncfs},
    {"msync", 26, 227, kMsync, {kAddress, kLength, kFlags}},

    // Mappings.
    {"mmap", 9, 222, kMap, {kAddress, kLength, kProtection, kFlags, kFd, kOffset}},
    {"mremap", 25, 216, kRemap, {kAddress, kOther, kLength}},
    {"remap_file_pages", 216, 234, kRemap, {kAddress, kLength}, Aside::kUnseen},
    {"mprotect", 10, 226, kProtect, {kAddress, kLength, kProtection}},
    {"pkey_mprotect", 329, 288, kProtect, {kAddress, kLength, kProtection}},
    {"madvise", 28, 233, kAdvise, {kAddress, kLength, kFlags}},

    // Processes.
    {"exit_group", 231, 94, kExit, {kStatus}},
    {"clone", 56, 220, kGuarded, {kFlags}, Aside::kFork},
    {"clone3", 435, 435, kGuarded, {kBuffer}, Aside::kFork},
    {"prctl", 157, 167, kGuarded, {kRequest, kFlags}},
    {"seccomp", 317, 277, kGuarded, {kRequest, kFlags}},

    // Asynchronous I/O. In a log, its changes do not show.
    {"io_submit", 209, 2, kAsync, {}, Aside::kUnseen},
    {"io_getevents", 208, 4, kAsync},
    {"io_pgetevents", 333, 292, kAsync},
    {"io_destroy", 207, 1, kAsync},
    {"io_uring_setup", 425, 425, kAsync, {}, Aside::kUnseen},
    {"io_uring_enter", 426, 426, kAsync, {}, Aside::kUnseen},
    {"io_uring_register", 427, 427, kAsync},

    // Administration.
    {"file_setattr", 469, 469, kOpaque, {kFd, kPath, kOther, kOther, kAtFlags}},
    {"mount", 165, 40, kOpaque, {kPath, kNewName}, Aside::kUnseen},
    {"umount2", 166, 39, kOpaque, {kPath}},
    {"pivot_root", 155, 41, kOpaque, {kPath, kNewName}, Aside::kUnseen},
    {"open_tree", 428, 428, kOpaque, {kFd, kPath, kAtFlags}},
    {"open_tree_attr", 467, 467, kOpaque, {kFd, kPath, kAtFlags}},
    {"move_mount", 429, 429, kOpaque, {kFd, kPath, kNewFd, kNewName}, Aside::kUnseen},
    {"fspick", 433, 433, kOpaque, {kFd, kPath}},
    {"mount_setattr", 442, 442, kOpaque, {kFd, kPath, kAtFlags}},
    {"swapon", 167, 224, kOpaque, {kPath}, Aside::kUnseen},
    {"swapoff", 168, 225, kOpaque, {kPath}},
    {"acct", 163, 89, kOpaque, {kPath}, Aside::kUnseen},
    {"quotactl", 179, 60, kOpaque, {kOther, kPath}},
    {"finit_module", 313, 273, kOpaque, {kFd}},
    {"kexec_file_load", 320, 294, kOpaque, {kFd, kNewFd}},

    // Calls that matter only in a log. tee and vmsplice move data between pipes and memory only.
    {"dup", 32, 23, kHarmless, {kFd}, Aside::kDup},
    {"dup2", 33, kNo, kHarmless, {kFd}, Aside::kDup},
    {"dup3", 292, 24, kHarmless, {kFd, kOther, kFlags}, Aside::kDup},
    {"fcntl", 72, 25, kHarmless, {kFd, kRequest, kFlags}, Aside::kFcntl},
    {"close", 3, 57, kHarmless, {kFd}, Aside::kClose},
    {"close_range", 436, 436, kHarmless, {kOffset, kLength, kFlags}, Aside::kCloseRange},
    {"recvmsg", 47, 212, kHarmless, {kFd, kMessage, kFlags}, Aside::kReceive},
    {"recvmmsg", 299, 243, kHarmless, {kFd, kMessage, kLength, kFlags}, Aside::kReceive},
    {"vmsplice", 278, 75, kHarmless, {kFd, kVector}, Aside::kStream},
    {"tee", 276, 77, kHarmless, {kFd, kNewFd}, Aside::kStream},
    {"munmap", 11, 215, kHarmless, {kAddress, kLength}, Aside::kUnmap},
    {"umask", 95, 166, kHarmless, {kMode}, Aside::kUmask},
    {"fork", 57, kNo, kHarmless, {}, Aside::kFork},
    {"vfork", 58, kNo, kHarmless, {}, Aside::kFork},
    {"unshare", 272, 97, kHarmless, {kFlags}, Aside::kUnshare},
    {"setns", 308, 268, kHarmless, {}, Aside::kUnseen},

    // The rest is harmless.
    // clang-format off
    {"poll", 7, kNo}, {"brk", 12, 214}, {"rt_sigaction", 13, 134}, {"rt_sigprocmask", 14, 135},
    {"rt_sigreturn", 15, 139}, {"pipe", 22, kNo}, {"select", 23, kNo}, {"sched_yield", 24, 124},
    {"mincore", 27, 232}, {"shmget", 29, 194}, {"shmat", 30, 196}, {"shmctl", 31, 195},
    {"pause", 34, kNo}, {"nanosleep", 35, 101}, {"getitimer", 36, 102}, {"alarm", 37, kNo},
    {"setitimer", 38, 103}, {"getpid", 39, 172}, {"socket", 41, 198}, {"accept", 43, 202},
    {"recvfrom", 45, 207}, {"shutdown", 48, 210}, {"listen", 50, 201}, {"getsockname", 51, 204},
    {"getpeername", 52, 205}, {"socketpair", 53, 199}, {"setsockopt", 54, 208},
    {"getsockopt", 55, 209}, {"exit", 60, 93}, {"wait4", 61, 260}, {"kill", 62, 129},
    {"uname", 63, 160}, {"semget", 64, 190}, {"semop", 65, 193}, {"semctl", 66, 191},
    {"shmdt", 67, 197}, {"msgget", 68, 186}, {"msgsnd", 69, 189}, {"msgrcv", 70, 188},
    {"msgctl", 71, 187}, {"flock", 73, 32}, {"getcwd", 79, 17}, {"gettimeofday", 96, 169},
    {"getrlimit", 97, 163}, {"getrusage", 98, 165}, {"sysinfo", 99, 179}, {"times", 100, 153},
    {"ptrace", 101, 117}, {"getuid", 102, 174}, {"syslog", 103, 116}, {"getgid", 104, 176},
    {"setuid", 105, 146}, {"setgid", 106, 144}, {"geteuid", 107, 175}, {"getegid", 108, 177},
    {"setpgid", 109, 154}, {"getppid", 110, 173}, {"getpgrp", 111, kNo}, {"setsid", 112, 157},
    {"setreuid", 113, 145}, {"setregid", 114, 143}, {"getgroups", 115, 158},
    {"setgroups", 116, 159}, {"setresuid", 117, 147}, {"getresuid", 118, 148},
    {"setresgid", 119, 149}, {"getresgid", 120, 150}, {"getpgid", 121, 155}, {"setfsuid", 122, 151},
    {"setfsgid", 123, 152}, {"getsid", 124, 156}, {"capget", 125, 90}, {"capset", 126, 91},
    {"rt_sigpending", 127, 136}, {"rt_sigtimedwait", 128, 137}, {"rt_sigqueueinfo", 129, 138},
    {"rt_sigsuspend", 130, 133}, {"sigaltstack", 131, 132}, {"personality", 135, 92},
    {"ustat", 136, kNo}, {"fstatfs", 138, 44}, {"sysfs", 139, kNo}, {"getpriority", 140, 141},
    {"setpriority", 141, 140}, {"sched_setparam", 142, 118}, {"sched_getparam", 143, 121},
    {"sched_setscheduler", 144, 119}, {"sched_getscheduler", 145, 120},
    {"sched_get_priority_max", 146, 125}, {"sched_get_priority_min", 147, 126},
    {"sched_rr_get_interval", 148, 127}, {"mlock", 149, 228}, {"munlock", 150, 229},
    {"mlockall", 151, 230}, {"munlockall", 152, 231}, {"vhangup", 153, 58},
    {"modify_ldt", 154, kNo}, {"_sysctl", 156, kNo}, {"arch_prctl", 158, kNo},
    {"adjtimex", 159, 171}, {"setrlimit", 160, 164}, {"settimeofday", 164, 170},
    {"reboot", 169, 142}, {"sethostname", 170, 161}, {"setdomainname", 171, 162},
    {"iopl", 172, kNo}, {"ioperm", 173, kNo}, {"create_module", 174, kNo},
    {"init_module", 175, 105}, {"delete_module", 176, 106}, {"get_kernel_syms", 177, kNo},
    {"query_module", 178, kNo}, {"nfsservctl", 180, 42}, {"getpmsg", 181, kNo},
    {"putpmsg", 182, kNo}, {"afs_syscall", 183, kNo}, {"tuxcall", 184, kNo}, {"security", 185, kNo},
    {"gettid", 186, 178}, {"readahead", 187, 213}, {"tkill", 200, 130}, {"time", 201, kNo},
    {"futex", 202, 98}, {"sched_setaffinity", 203, 122}, {"sched_getaffinity", 204, 123},
    {"set_thread_area", 205, kNo}, {"io_setup", 206, 0},
    {"io_cancel", 210, 3}, {"get_thread_area", 211, kNo}, {"lookup_dcookie", 212, 18},
    {"epoll_create", 213, kNo}, {"epoll_ctl_old", 214, kNo}, {"epoll_wait_old", 215, kNo},
    {"set_tid_address", 218, 96}, {"restart_syscall", 219, 128}, {"semtimedop", 220, 192},
    {"fadvise64", 221, 223}, {"timer_create", 222, 107}, {"timer_settime", 223, 110},
    {"timer_gettime", 224, 108}, {"timer_getoverrun", 225, 109}, {"timer_delete", 226, 111},
    {"clock_settime", 227, 112}, {"clock_gettime", 228, 113}, {"clock_getres", 229, 114},
    {"clock_nanosleep", 230, 115}, {"epoll_wait", 232, kNo}, {"epoll_ctl", 233, 21},
    {"tgkill", 234, 131}, {"vserver", 236, kNo}, {"mbind", 237, 235}, {"set_mempolicy", 238, 237},
    {"get_mempolicy", 239, 236}, {"mq_open", 240, 180}, {"mq_unlink", 241, 181},
    {"mq_timedsend", 242, 182}, {"mq_timedreceive", 243, 183}, {"mq_notify", 244, 184},
    {"mq_getsetattr", 245, 185}, {"kexec_load", 246, 104}, {"waitid", 247, 95},
    {"add_key", 248, 217}, {"request_key", 249, 218}, {"keyctl", 250, 219}, {"ioprio_set", 251, 30},
    {"ioprio_get", 252, 31}, {"inotify_init", 253, kNo}, {"inotify_rm_watch", 255, 28},
    {"migrate_pages", 256, 238}, {"pselect6", 270, 72}, {"ppoll", 271, 73},
    {"set_robust_list", 273, 99}, {"get_robust_list", 274, 100}, {"move_pages", 279, 239},
    {"epoll_pwait", 281, 22}, {"signalfd", 282, kNo}, {"timerfd_create", 283, 85},
    {"eventfd", 284, kNo}, {"timerfd_settime", 286, 86}, {"timerfd_gettime", 287, 87},
    {"accept4", 288, 242}, {"signalfd4", 289, 74}, {"eventfd2", 290, 19},
    {"epoll_create1", 291, 20}, {"pipe2", 293, 59}, {"inotify_init1", 294, 26},
    {"rt_tgsigqueueinfo", 297, 240}, {"perf_event_open", 298, 241}, {"fanotify_init", 300, 262},
    {"prlimit64", 302, 261}, {"clock_adjtime", 305, 266}, {"getcpu", 309, 168},
    {"process_vm_readv", 310, 270}, {"process_vm_writev", 311, 271}, {"kcmp", 312, 272},
    {"sched_setattr", 314, 274}, {"sched_getattr", 315, 275}, {"getrandom", 318, 278},
    {"memfd_create", 319, 279}, {"bpf", 321, 280}, {"userfaultfd", 323, 282},
    {"membarrier", 324, 283}, {"mlock2", 325, 284}, {"pkey_alloc", 330, 289},
    {"pkey_free", 331, 290}, {"rseq", 334, 293},
    {"uretprobe", 335, kNo}, {"uprobe", 336, kNo}, {"pidfd_send_signal", 424, 424},
    {"fsopen", 430, 430}, {"fsconfig", 431, 431}, {"fsmount", 432, 432}, {"pidfd_open", 434, 434},
    {"pidfd_getfd", 438, 438}, {"process_madvise", 440, 440}, {"epoll_pwait2", 441, 441},
    {"quotactl_fd", 443, 443}, {"landlock_create_ruleset", 444, 444},
    {"landlock_add_rule", 445, 445}, {"landlock_restrict_self", 446, 446},
    {"memfd_secret", 447, 447}, {"process_mrelease", 448, 448}, {"futex_waitv", 449, 449},
    {"set_mempolicy_home_node", 450, 450}, {"cachestat", 451, 451}, {"map_shadow_stack", 453, 453},
    {"futex_wake", 454, 454}, {"futex_wait", 455, 455}, {"futex_requeue", 456, 456},
    {"statmount", 457, 457}, {"listmount", 458, 458}, {"lsm_get_self_attr", 459, 459},
    {"lsm_set_self_attr", 460, 460}, {"lsm_list_modules", 461, 461}, {"mseal", 462, 462},
    {"listns", 470, 470}, {"rseq_slice_yield", 471, 471},
    // clang-format on
};

constexpr auto kByNumber = [] {
  std::array<const Call*, 512> calls{};
  for (const Call& call : kCalls) {
    if (call.number() != kNo) calls.at(static_cast<std::size_t>(call.number())) = &call;
  }
  return calls;
}();

}  // namespace

std::span<const Call> all_calls() {
  return kCalls;
}

const Call* find_call(std::uint64_t number) {
  return number < kByNumber.size() ? kByNumber[number] : nullptr;
}

const Call* find_call(std::string_view name) {
  const Call* found = std::ranges::find(kCalls, name, &Call::name);
  return found == std::end(kCalls) ? nullptr : found;
}

}  // namespace walcrash::tracer
