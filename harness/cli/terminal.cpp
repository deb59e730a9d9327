#include "walcrash/cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::cli {
namespace {

constexpr double kSecondsBetweenDraws = 0.1;
constexpr std::string_view kEraseLine = "\r\x1b[K";

// False, with errno set, if not all of it was written.
bool write_out(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(fd, text.data(), text.size());
    if (count < 0 && (errno != EINTR || interrupt_signal() != 0)) return false;
    if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool obeys_escapes(int fd) {
  return ::isatty(fd) != 0 && variable("TERM") != "dumb";
}

std::size_t columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void print(std::string_view text) {
  if (write_out(STDOUT_FILENO, text) || errno == EPIPE) return;
  throw_if_interrupted();
  fail_errno("cannot write to standard output");
}

void complain(std::string_view message) {
  std::string text;
  for (const std::string_view line : lines_of(message)) {
    text += (text.empty() ? "walcrash: " : "  ") + printable(line) + "\n";
  }
  write_out(STDERR_FILENO, text);
}

void complain_of(const trace::Recording& recording) {
  for (const std::string& limit : recording.limits) complain("limit: " + limit);
  for (const std::string& warning : recording.warnings) complain("warning: " + warning);
}

report::TextStyle style() {
  return {.colour = obeys_escapes(STDOUT_FILENO) && variable("NO_COLOR").empty()};
}

ProgressLine::ProgressLine()
    : enabled_(obeys_escapes(STDERR_FILENO)), next_(Deadline::after(kSecondsBetweenDraws)) {}

void ProgressLine::show(const explore::Progress& progress) {
  if (!due()) return;
  show(fmt::format(
      "{}: {}, {}: {:.0f}% done{}, {}", progress.model, progress.phase, rung_name(progress.rung),
      100 * progress.share_done,
      progress.seconds_left ? fmt::format(", {:.0f} s left", *progress.seconds_left) : "",
      counted(progress.checker_runs, "checker run")));
}

void ProgressLine::show(std::string_view text) {
  if (!due()) return;
  // A line that wraps could not be erased.
  write_out(STDERR_FILENO, std::string(kEraseLine) + printable(text).substr(0, columns() - 1));
  visible_ = true;
  next_ = Deadline::after(kSecondsBetweenDraws);
}

void ProgressLine::clear() {
  if (visible_) write_out(STDERR_FILENO, kEraseLine);
  visible_ = false;
}

}  // namespace walcrash::cli
