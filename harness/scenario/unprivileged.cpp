#include "walcrash/scenario/unprivileged.h"

#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "walcrash/base/error.h"

namespace walcrash::scenario {
namespace {

std::string choose_user(const std::string& asked) {
  if (!asked.empty()) return asked;
  const char* caller = std::getenv("SUDO_USER");
  const passwd* entry = caller == nullptr ? nullptr : ::getpwnam(caller);
  return entry != nullptr && entry->pw_uid != 0 ? caller : "nobody";
}

bool use_permitted_capabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (::syscall(SYS_capget, &header, sets.data()) != 0) return false;
  for (__user_cap_data_struct& set : sets) set.effective = set.permitted;
  return ::syscall(SYS_capset, &header, sets.data()) == 0;
}

}  // namespace

// The way back is the permitted capabilities, which execve clears. A saved user id of 0 would not
// do: ptrace refuses a child that still has one.
Unprivileged::Unprivileged(const std::string& user) {
  if (::geteuid() != 0) {
    const passwd* asked = ::getpwnam(user.c_str());
    if (user.empty() || (asked != nullptr && asked->pw_uid == ::geteuid())) return;
    fail("only root can run PostgreSQL as '{}'; leave out --user", user);
  }
  const std::string name = choose_user(user);
  const passwd* entry = ::getpwnam(name.c_str());
  if (entry == nullptr || entry->pw_uid == 0) {
    fail("PostgreSQL does not run as root, and there is no ordinary user '{}'; give --user", name);
  }
  const uid_t uid = entry->pw_uid;
  const gid_t gid = entry->pw_gid;

  group_ = ::getegid();
  groups_.resize(static_cast<std::size_t>(::getgroups(0, nullptr)));
  if (::getgroups(static_cast<int>(groups_.size()), groups_.data()) < 0) groups_.clear();
  user_ = name;
  // A change of user makes a process undumpable, and so its children untraceable.
  if (::prctl(PR_SET_KEEPCAPS, 1) != 0 || ::initgroups(name.c_str(), gid) != 0 ||
      ::setresgid(gid, gid, gid) != 0 || ::setresuid(uid, uid, uid) != 0 ||
      ::prctl(PR_SET_DUMPABLE, 1) != 0) {
    const int error = errno;
    restore();
    fail(
        "PostgreSQL does not run as root, and walcrash cannot become {}: {}; start it as an "
        "ordinary user",
        name, errno_text(error));
  }

  const char* tmpdir = std::getenv("TMPDIR");
  if (tmpdir != nullptr && ::access(tmpdir, W_OK | X_OK) != 0 && errno == EACCES) {
    replaced_tmpdir_ = tmpdir;
    ::setenv("TMPDIR", "/tmp", 1);
  }
}

// Should it fail, the next file that only root may write gives the error.
void Unprivileged::restore() {
  if (replaced_tmpdir_) ::setenv("TMPDIR", replaced_tmpdir_->c_str(), 1);
  if (user_ && use_permitted_capabilities() && ::setresuid(0, 0, 0) == 0 &&
      ::setresgid(group_, group_, group_) == 0) {
    ::setgroups(groups_.size(), groups_.data());
  }
}

}  // namespace walcrash::scenario
