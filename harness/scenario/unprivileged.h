// PostgreSQL refuses to run as root, but root's reports must still be written as root.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace walcrash::scenario {

// While it lives, a process that was root is an ordinary user with no effective capability, and the
// programs that it starts have no way back. It does nothing for anyone else. No other thread may
// exist when it is made or destroyed.
//
// If that user cannot write to $TMPDIR, /tmp takes its place meanwhile.
class Unprivileged {
 public:
  // Without a name it takes the user who called sudo, or else nobody.
  explicit Unprivileged(const std::string& user);
  Unprivileged(const Unprivileged&) = delete;
  Unprivileged& operator=(const Unprivileged&) = delete;
  ~Unprivileged() { restore(); }

  // The user that root became.
  const std::optional<std::string>& user() const { return user_; }

 private:
  void restore();

  std::optional<std::string> user_;
  gid_t group_ = 0;
  std::vector<gid_t> groups_;
  std::optional<std::string> replaced_tmpdir_;
};

}  // namespace walcrash::scenario
