#include "walcrash/tracer/descriptors.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace walcrash::tracer {
namespace {

constexpr unsigned kPidfdThread = O_EXCL;  // since Linux 6.9
constexpr std::size_t kMostPidfds = 64;

}  // namespace

int Descriptor::flags() const {
  if (shared) return ::fcntl(file.fd.get(), F_GETFL);
  return owner.open_file(number).value_or(OpenFile{}).flags;
}

std::uint64_t Descriptor::position() const {
  if (shared) return static_cast<std::uint64_t>(::lseek(file.fd.get(), 0, SEEK_CUR));
  return owner.open_file(number).value_or(OpenFile{}).position;
}

Descriptor Descriptors::get(const Tracee& tracee, int number) {
  Descriptor out{tracee, number};
  if (number < 0) return out;
  out.file.fd = Fd(static_cast<int>(::syscall(SYS_pidfd_getfd, pidfd(tracee), number, 0)));
  out.shared = out.file && ::fstat(out.file.fd.get(), &out.file.status) == 0;
  if (out.shared) return out;
  out.file = Handle::open(AT_FDCWD, tracee.fd_link(number), true);
  if (!out.file) tracee.require_access();
  return out;
}

bool Descriptors::can_share(const Tracee& tracee) {
  // Only where the call is allowed does it get as far as the bad descriptor.
  return pidfd(tracee) >= 0 && ::syscall(SYS_pidfd_getfd, pidfd(tracee), -1, 0) < 0 &&
         errno == EBADF;
}

int Descriptors::pidfd(const Tracee& tracee) {
  const bool leads = tracee.tid == tracee.pid;
  if (pidfds_.size() > kMostPidfds) pidfds_.clear();
  const auto [known, added] = pidfds_.try_emplace(tracee.tid);
  if (added) {
    known->second =
        Fd(static_cast<int>(::syscall(SYS_pidfd_open, tracee.tid, leads ? 0 : kPidfdThread)));
  }
  if (known->second || leads) return known->second.get();
  // An older kernel has pidfds for leaders only, which serve while the descriptors are shared.
  if (::syscall(SYS_kcmp, tracee.tid, tracee.pid, KCMP_FILES, 0, 0) != 0) return -1;
  return pidfd({tracee.pid, tracee.pid});
}

}  // namespace walcrash::tracer
