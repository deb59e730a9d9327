#include "walcrash/scenario/unprivileged.h"

#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "walcrash/base/error.h"

namespace walcrash::scenario {
namespace {

bool use_permitted_capabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (::syscall(SYS_capget, &header, sets.data()) != 0) return false;
  for (__user_cap_data_struct& set : sets) set.effective = set.permitted;
  return ::syscall(SYS_capset, &header, sets.data()) == 0;
}

// The user is the whole process's, and so is the one object that has changed it.
Unprivileged*& user_changer() {
  static Unprivileged* changer = nullptr;
  return changer;
}

}  // namespace

Unprivileged::Unprivileged(const std::string& user) {
  if (user.empty()) return;
  const passwd* entry = ::getpwnam(user.c_str());
  if (entry != nullptr && entry->pw_uid == ::geteuid()) return;
  if (::geteuid() != 0) fail("only root can run commands as '{}'; leave out --user", user);
  group_ = ::getegid();
  groups_.resize(static_cast<std::size_t>(::getgroups(0, nullptr)));
  if (::getgroups(static_cast<int>(groups_.size()), groups_.data()) < 0) groups_.clear();
  user_ = user;
  become();
  user_changer() = this;
}

Unprivileged::~Unprivileged() {
  restore();
  if (user_changer() == this) user_changer() = nullptr;
}

void as_first_user(const std::function<void()>& work) {
  user_changer() != nullptr&& ::geteuid() != 0 ? user_changer()->as_caller(work) : work();
}

void Unprivileged::as_caller(const std::function<void()>& work) {
  if (!user_) return work();
  restore();
  try {
    work();
  } catch (...) {
    become();  // destructors are about to remove what that user has made
    throw;
  }
  become();
}

// The way back is the permitted capabilities, which execve clears. A saved user id of 0 would not
// do: ptrace refuses a child that still has one.
void Unprivileged::become() {
  const std::string& name = user_.value();
  const passwd* entry = ::getpwnam(name.c_str());
  if (entry == nullptr) fail("there is no user '{}'; give --user the name of one", name);
  const uid_t uid = entry->pw_uid;
  const gid_t gid = entry->pw_gid;
  set_variable("HOME", entry->pw_dir);
  set_variable("USER", name);
  set_variable("LOGNAME", name);
  // A change of user makes a process undumpable, and so its children untraceable.
  if (::prctl(PR_SET_KEEPCAPS, 1) != 0 || ::initgroups(name.c_str(), gid) != 0 ||
      ::setresgid(gid, gid, gid) != 0 || ::setresuid(uid, uid, uid) != 0 ||
      ::prctl(PR_SET_DUMPABLE, 1) != 0) {
    const int error = errno;
    restore();
    fail("walcrash cannot become {}: {}; start it as an ordinary user", name, errno_text(error));
  }
  const char* tmpdir = std::getenv("TMPDIR");
  if (tmpdir != nullptr && ::access(tmpdir, W_OK | X_OK) != 0 && errno == EACCES) {
    set_variable("TMPDIR", "/tmp");
  }
}

void Unprivileged::set_variable(const char* name, const std::string& value) {
  const char* old = std::getenv(name);
  replaced_variables_[name] = old != nullptr ? std::optional<std::string>(old) : std::nullopt;
  ::setenv(name, value.c_str(), 1);
}

// Should it fail, the next file that only root may write gives the error.
void Unprivileged::restore() {
  for (const auto& [name, value] : std::exchange(replaced_variables_, {})) {
    if (value) {
      ::setenv(name.c_str(), value->c_str(), 1);
    } else {
      ::unsetenv(name.c_str());
    }
  }
  if (user_ && use_permitted_capabilities() && ::setresuid(0, 0, 0) == 0 &&
      ::setresgid(group_, group_, group_) == 0) {
    ::setgroups(groups_.size(), groups_.data());
  }
}

std::string ordinary_user(const std::string& asked, const std::string& program) {
  if (::geteuid() != 0) return asked;
  const auto is_ordinary = [](const char* name) {
    const passwd* entry = name == nullptr ? nullptr : ::getpwnam(name);
    return entry != nullptr && entry->pw_uid != 0;
  };
  const char* caller = std::getenv("SUDO_USER");
  std::string name = asked;
  if (name.empty()) name = is_ordinary(caller) ? caller : "nobody";
  if (!is_ordinary(name.c_str())) {
    fail("{} does not run as root, and there is no ordinary user '{}'; give --user", program, name);
  }
  return name;
}

}  // namespace walcrash::scenario
