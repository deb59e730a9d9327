// Databases refuse to run as root, but root's reports must still be written as root.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace walcrash::scenario {

// While it lives, a process that was root is an ordinary user with no effective capability, and the
// programs that it starts have no way back. They find that user's HOME, USER and LOGNAME. No other
// thread may exist when the user changes.
//
// If that user cannot write to $TMPDIR, /tmp takes its place meanwhile.
class Unprivileged {
 public:
  // Does nothing without a name, or with our own. Throws Error if we cannot become that user.
  explicit Unprivileged(const std::string& user);
  Unprivileged(const Unprivileged&) = delete;
  Unprivileged& operator=(const Unprivileged&) = delete;
  ~Unprivileged();

  // The user that root became.
  const std::optional<std::string>& user() const { return user_; }

  // Runs `work` as the one who started walcrash.
  void as_caller(const std::function<void()>& work);

 private:
  void become();
  void restore();
  void set_variable(const char* name, const std::string& value);

  std::optional<std::string> user_;
  gid_t group_ = 0;
  std::vector<gid_t> groups_;
  std::map<std::string, std::optional<std::string>> replaced_variables_;
};

// Runs `work` as the one who started walcrash, whichever Unprivileged lives.
void as_first_user(const std::function<void()>& work);

// For a program that does not run as root: `asked`, or if root asks for none, the user who called
// sudo, or else nobody. Throws Error if that is root again. `program` is for that message.
std::string ordinary_user(const std::string& asked, const std::string& program);

}  // namespace walcrash::scenario
