#include "walcrash/conform/mount.h"

#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace walcrash::conform {
namespace {

// glibc wraps these calls only since 2.36.

Fd open_context(const std::string& type) {
  return Fd(static_cast<int>(::syscall(SYS_fsopen, type.c_str(), FSOPEN_CLOEXEC)));
}

bool configure(const Fd& context, fsconfig_command command, const char* key, const char* value) {
  return ::syscall(SYS_fsconfig, context.get(), command, key, value, 0) == 0;
}

bool set_option(const Fd& context, const std::string& option) {
  const std::size_t equals = option.find('=');
  const std::string key = option.substr(0, equals);
  if (equals == std::string::npos) {
    return configure(context, FSCONFIG_SET_FLAG, key.c_str(), nullptr);
  }
  return configure(context, FSCONFIG_SET_STRING, key.c_str(), &option[equals + 1]);
}

}  // namespace

bool can_mount(const std::string& type) {
  return static_cast<bool>(open_context(type));
}

Fd mount_detached(const std::string& type, const std::vector<std::string>& options) {
  const Fd context = open_context(type);
  if (!context) return {};
  for (const std::string& option : options) {
    if (!option.empty() && !set_option(context, option)) return {};
  }
  if (!configure(context, FSCONFIG_CMD_CREATE, nullptr, nullptr)) return {};
  return Fd(static_cast<int>(::syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, 0)));
}

}  // namespace walcrash::conform
