// Errors that end a run without a verdict (exit code 2).
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace walcrash {

// Its message names the cause, the place and what to do next. It may hold users' bytes: whoever
// shows it escapes it.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// As in "No such file or directory".
std::string errno_text(int error);

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

// Fails with the message and the text of the current errno.
template <typename... Args>
[[noreturn]] void fail_errno(fmt::format_string<Args...> format, Args&&... args) {
  const int error = errno;
  throw Error(fmt::format(format, std::forward<Args>(args)...) + ": " + errno_text(error));
}

// Asserts an invariant of our own, in every build.
inline void ensure(bool holds, std::string_view invariant) {
  if (!holds) fail("internal error: {}. Please report this, with the trace", invariant);
}

}  // namespace walcrash
