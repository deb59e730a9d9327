#include "walcrash/scenario/private_mount.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include <climits>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/paths.h"

namespace walcrash::scenario {
namespace {

void set(const std::string& path, std::string_view text) {
  write_all(open_file(path, O_WRONLY).get(), text, path);
}

// It gives an ordinary user every capability over the namespaces that follow.
void enter_user_namespace() {
  const uid_t user = ::geteuid();
  const gid_t group = ::getegid();
  if (::unshare(CLONE_NEWUSER) != 0) fail_errno("cannot make a user namespace");
  set("/proc/self/setgroups", "deny");
  set("/proc/self/uid_map", fmt::format("{0} {0} 1", user));
  set("/proc/self/gid_map", fmt::format("{0} {0} 1", group));
}

void drop_capabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  if (::syscall(SYS_capset, &header, none.data()) != 0) fail_errno("cannot drop capabilities");
}

}  // namespace

void mount_privately(std::span<const Cover> covers) {
  const bool is_root = ::geteuid() == 0;
  if (!is_root) enter_user_namespace();
  if (::unshare(CLONE_NEWNS) != 0) fail_errno("cannot make a mount namespace");
  // Mounts still come in, as an automounter's do, but none goes out.
  if (::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0) {
    fail_errno("cannot keep mounts inside their namespace");
  }
  std::array<char, PATH_MAX> here{};
  if (::getcwd(here.data(), here.size()) == nullptr)
    fail_errno("cannot find the current directory");
  for (const auto& [copy, directory] : covers) {
    if (::mount(copy.c_str(), directory.c_str(), nullptr, MS_BIND, nullptr) != 0) {
      fail_errno("cannot mount a copy over {}", directory);
    }
    if (path_starts_with(here.data(), directory) && ::chdir(here.data()) != 0) {
      fail_errno("cannot enter the copy of {}", here.data());
    }
  }
  if (!is_root) drop_capabilities();
}

}  // namespace walcrash::scenario
