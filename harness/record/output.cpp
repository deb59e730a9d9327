#include "walcrash/record/output.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "walcrash/base/error.h"

namespace walcrash::record {

Output::Output(trace::Builder& builder)
    : builder_(builder), master_(::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) {
  if (master_ && ::unlockpt(master_.get()) == 0) {
    terminal_.fd = Fd(::ioctl(master_.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC));
  }
  termios settings{};
  if (!terminal_ || ::fstat(terminal(), &terminal_.status) != 0 ||
      ::tcgetattr(terminal(), &settings) != 0) {
    fail_errno(
        "cannot make a terminal for the workload's output, for which /dev/pts must be mounted");
  }
  ::cfmakeraw(&settings);
  settings.c_cc[VMIN] = 0;  // a program that waits for a key gets the end of input
  ::tcsetattr(terminal(), TCSANOW, &settings);
  // A workload that gives up being root can still open /dev/stdout.
  if (::geteuid() == 0) ::fchmod(terminal(), S_IRUSR | S_IWUSR | S_IWGRP | S_IWOTH);
}

std::vector<std::string> Output::environment(const std::vector<std::string>& given) {
  std::vector<std::string> all{
      "TERM=dumb",         "COLORTERM=",   "NO_COLOR=1",       "CLICOLOR=0",
      "PG_COLOR=never",    "PAGER=cat",    "GIT_PAGER=cat",    "PSQL_PAGER=cat",
      "PSQL_WATCH_PAGER=", "MANPAGER=cat", "SYSTEMD_PAGER=cat"};
  all.insert(all.end(), given.begin(), given.end());
  return all;
}

// A read that finds nothing first waits for the kernel to pass on what has been written.
void Output::drain() {
  // More than a terminal holds: the rest was written meanwhile, perhaps by an endless loop.
  constexpr std::size_t kEnough = std::size_t{1} << 20U;
  std::string bytes;
  std::array<char, 4096> piece;  // NOLINT(*-member-init): this runs at every stop
  while (bytes.size() < kEnough) {
    const ssize_t count = ::read(master_.get(), piece.data(), piece.size());
    if (count == 0 || (count < 0 && errno == EAGAIN)) break;
    if (count < 0 && errno != EINTR) fail_errno("cannot read the workload's output");
    if (count > 0) bytes.append(piece.data(), static_cast<std::size_t>(count));
  }
  if (!bytes.empty()) builder_.print(printer_, bytes);
}

}  // namespace walcrash::record
