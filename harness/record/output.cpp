#include "walcrash/record/output.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>

#include "walcrash/base/error.h"

namespace walcrash::record {
namespace {

constexpr int kPipeSize = 1 << 20;

}  // namespace

Output::Output(trace::Builder& builder) : builder_(builder) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno("cannot make a pipe");
  read_end_ = Fd(ends[0]);
  write_end_ = Fd(ends[1]);
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
  ::fcntl(ends[0], F_SETPIPE_SZ, kPipeSize);
  // A workload that changes its user can still open /dev/stdout.
  ::fchmod(ends[0], S_IRUSR | S_IWUSR | S_IWGRP | S_IWOTH);
  struct stat status{};
  ::fstat(ends[0], &status);
  id_ = tracer::FileId::of(status);
}

void Output::drain() {
  int waiting = 0;
  if (::ioctl(read_end_.get(), FIONREAD, &waiting) != 0 || waiting == 0) return;
  buffer_.resize(static_cast<std::size_t>(waiting));
  for (std::size_t done = 0; done < buffer_.size();) {
    const ssize_t count = ::read(read_end_.get(), &buffer_[done], buffer_.size() - done);
    if (count <= 0) fail_errno("cannot read the workload's output");
    done += static_cast<std::size_t>(count);
  }
  builder_.print(printer_, buffer_);
}

}  // namespace walcrash::record
