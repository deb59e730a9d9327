#include "walcrash/check/reads/inotify_guard.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include <fmt/format.h>

namespace walcrash::check {
namespace {

// The user's other programs draw on the same allowance.
constexpr std::size_t kMostWatches = 1024;
// Not IN_OPEN: on some kernels our own lookups raise it.
constexpr std::uint32_t kEvents =
    IN_ACCESS | IN_MODIFY | IN_CREATE | IN_DELETE | IN_MOVE | IN_EXCL_UNLINK;

}  // namespace

InotifyGuard::InotifyGuard() : events_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

void InotifyGuard::watch(int directory, InodeId inode) {
  if (!events_ || watched_.size() >= kMostWatches) return;
  const std::string link = fmt::format("/proc/self/fd/{}", directory);
  const int watch = ::inotify_add_watch(events_.get(), link.c_str(), kEvents);
  if (watch >= 0) watched_[watch] = inode;
}

std::set<Place> InotifyGuard::take() {
  std::set<Place> used;
  std::array<char, 16384> buffer;
  ssize_t count = 0;
  while ((count = ::read(events_.get(), buffer.data(), buffer.size())) > 0) {
    for (std::string_view rest(buffer.data(), static_cast<std::size_t>(count)); !rest.empty();) {
      inotify_event event{};
      std::memcpy(&event, rest.data(), sizeof event);
      const std::string_view name = rest.substr(sizeof event, event.len);
      rest.remove_prefix(sizeof event + event.len);
      const auto found = watched_.find(event.wd);
      if (found == watched_.end()) continue;
      if ((event.mask & IN_IGNORED) != 0) {
        watched_.erase(found);
      } else {
        used.insert({found->second, std::string(name.substr(0, name.find('\0')))});
      }
    }
  }
  return used;
}

}  // namespace walcrash::check
