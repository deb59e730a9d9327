#include "walcrash/record/input.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include <climits>

#include "walcrash/base/error.h"
#include "walcrash/base/scratch.h"

namespace walcrash::record {
namespace {

bool is_ready(int fd, short events) {
  constexpr int kMilliseconds = 10;
  pollfd wanted{fd, events, 0};
  return ::poll(&wanted, 1, kMilliseconds) > 0;
}

}  // namespace

std::shared_ptr<const Input> Input::standard(bool repeats) {
  // With none, descriptor 0 may have gone to a file of our own, which is close-on-exec.
  if (::isatty(STDIN_FILENO) != 0 || ::fcntl(STDIN_FILENO, F_GETFD) != 0) return nullptr;
  auto input = std::make_shared<Input>();
  if (repeats) input->start_ = ::lseek(STDIN_FILENO, 0, SEEK_CUR);
  if (repeats && input->start_ < 0) input->kept_ = scratch_file();
  return input;
}

Input::Feed Input::feed() const {
  if (!kept_) {
    if (start_ >= 0) ::lseek(STDIN_FILENO, start_, SEEK_SET);
    Fd copy(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
    if (!copy) fail_errno("cannot pass standard input on");
    return {std::move(copy)};
  }
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno("cannot make a pipe");
  return {Fd(ends[0]), std::jthread([this, end = ends[1]](const std::stop_token& stop) {
            relay(stop, Fd(end));
          })};
}

// It reads only as far as the workload does, since the input may never end.
void Input::relay(const std::stop_token& stop, Fd pipe) const {
  std::array<char, PIPE_BUF> buffer{};  // so much fits whenever the pipe is ready
  for (off_t done = 0; !stop.stop_requested();) {
    if (!is_ready(pipe.get(), POLLOUT)) continue;
    ssize_t count = ::pread(kept_.get(), buffer.data(), buffer.size(), done);
    if (count == 0) {
      if (!is_ready(STDIN_FILENO, POLLIN)) continue;
      count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
      if (count == 0) return;
      if (count > 0 &&
          ::pwrite(kept_.get(), buffer.data(), static_cast<std::size_t>(count), done) != count)
        count = -1;
    }
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count < 0 || ::write(pipe.get(), buffer.data(), static_cast<std::size_t>(count)) != count) {
      failed_ = true;
      return;
    }
    done += count;
  }
}

void Input::require_whole() const {
  if (failed_)
    fail(
        "cannot read standard input, or keep it in $TMPDIR for the added runs. Redirect it from a "
        "file");
}

}  // namespace walcrash::record
