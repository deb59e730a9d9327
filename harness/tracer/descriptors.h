// The files behind tracees' descriptors. The kernel is asked at each call, so it does not matter
// how a descriptor was opened, copied or passed on.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "walcrash/tracer/resolve.h"

namespace walcrash::tracer {

struct Descriptor {
  Tracee owner;
  int number = -1;
  Handle file;          // none for a bad descriptor
  bool shared = false;  // `file.fd` is the tracee's own open file, with its position and flags

  // Both are 0 if the tracee is gone.
  int flags() const;
  std::uint64_t position() const;
};

class Descriptors {
 public:
  // Shared where the system allows pidfd_getfd, and else found through /proc.
  Descriptor get(const Tracee& tracee, int number);
  bool can_share(const Tracee& tracee);
  void forget(pid_t tid) { pidfds_.erase(tid); }

 private:
  int pidfd(const Tracee& tracee);

  std::unordered_map<pid_t, Fd> pidfds_;  // by thread; none where it cannot be had
};

}  // namespace walcrash::tracer
