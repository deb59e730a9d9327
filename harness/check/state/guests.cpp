#include "walcrash/check/state/guests.h"

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "walcrash/base/error.h"

namespace walcrash::check {
namespace {

template <typename T>
void append(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// As the kernel takes it in an extended attribute.
std::string access_list(const std::set<uid_t>& users) {
  using Entry = posix_acl_xattr_entry;
  std::string bytes;
  append(bytes, posix_acl_xattr_header{POSIX_ACL_XATTR_VERSION});
  append(bytes, Entry{ACL_USER_OBJ, ACL_READ | ACL_WRITE | ACL_EXECUTE, 0});
  for (const uid_t user : users) append(bytes, Entry{ACL_USER, ACL_EXECUTE, user});
  append(bytes, Entry{ACL_GROUP_OBJ, 0, 0});
  append(bytes, Entry{ACL_MASK, ACL_EXECUTE, 0});
  append(bytes, Entry{ACL_OTHER, 0, 0});
  return bytes;
}

}  // namespace

void Guests::add(uid_t user) {
  const std::lock_guard lock(mutex_);
  users_.insert(user);
}

std::set<uid_t> Guests::admit_to(const std::string& folder) const {
  const std::lock_guard lock(mutex_);
  if (users_.empty()) {
    if (::chmod(folder.c_str(), S_IRWXU) != 0) fail_errno("cannot set the mode of {}", folder);
    return {};
  }
  const std::string list = access_list(users_);
  if (::setxattr(folder.c_str(), "system.posix_acl_access", list.data(), list.size(), 0) != 0) {
    fail(
        "the checker became user {}, who cannot be let into {}: {}. Set TMPDIR to a filesystem "
        "with access lists, or start walcrash as that user",
        *users_.begin(), folder, errno_text(errno));
  }
  return users_;
}

}  // namespace walcrash::check
