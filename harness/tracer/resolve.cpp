#include "walcrash/tracer/resolve.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>

#include <climits>

#include "walcrash/base/error.h"
#include "walcrash/trace/paths.h"

namespace walcrash::tracer {
namespace {

constexpr ino_t kProcRoot = 1;

bool is_in_proc(const Handle& file) {
  struct statfs filesystem{};
  return ::fstatfs(file.fd.get(), &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
}

// One resolution, a component at a time.
class Walk {
 public:
  Walk(const Tracee& tracee, const PathQuery& query, const OnLookup& on_lookup)
      : tracee_(tracee), query_(query), on_lookup_(on_lookup) {}

  Resolved run() {
    at_.file = query_.path.starts_with('/') ? root() : enter(tracee_.fd_link(query_.start));
    const auto next = [&](std::string_view name, bool is_last) {
      return step(std::string(name), is_last);
    };
    return trace::walk_path(query_.path, next) ? std::move(at_) : Resolved{};
  }

 private:
  Handle enter(const std::string& link) const {
    Handle handle = Handle::open(AT_FDCWD, link, true);
    if (!handle) tracee_.require_access();
    return handle;
  }

  Handle root() const {
    return enter(query_.in_root ? tracee_.fd_link(query_.start) : tracee_.proc("root"));
  }

  // Returns the target of a link that is to be walked.
  std::optional<std::string> step(std::string name, bool is_last) {
    Handle directory = std::exchange(at_, {}).file;
    if (!directory || !S_ISDIR(directory.status.st_mode)) return std::nullopt;
    if (name == "." || (name == ".." && directory.id() == root().id())) {
      at_.file = std::move(directory);
      return std::nullopt;
    }
    if (on_lookup_) on_lookup_(directory, name);
    Handle file = Handle::open(directory.fd.get(), name, false);
    if (file && S_ISLNK(file.status.st_mode) && (query_.follow || !is_last)) {
      return follow(std::move(directory), name, file);
    }
    at_ = name == ".." ? Resolved{std::move(file)}
                       : Resolved{std::move(file), std::move(directory), name};
    return std::nullopt;
  }

  std::optional<std::string> follow(Handle directory, const std::string& name, const Handle& link) {
    const bool in_proc = is_in_proc(directory);
    // "self" means the reader, and the links of a process lead to files, not to paths.
    if (in_proc && directory.status.st_ino != kProcRoot) {
      at_.file = Handle::open(directory.fd.get(), name, true);
    } else if (in_proc && (name == "self" || name == "thread-self")) {
      at_.file = enter(name == "self" ? fmt::format("/proc/{}", tracee_.pid)
                                      : fmt::format("/proc/{}/task/{}", tracee_.pid, tracee_.tid));
    } else if (std::string target = link.target(); !target.empty()) {
      at_.file = target.starts_with('/') ? root() : std::move(directory);
      return target;
    }
    return std::nullopt;
  }

  const Tracee& tracee_;
  const PathQuery& query_;
  const OnLookup& on_lookup_;
  Resolved at_;
};

}  // namespace

Handle Handle::open(int directory, const std::string& name, bool follow) {
  Handle out{Fd(::openat(directory, name.c_str(), O_PATH | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW)))};
  if (!out && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)) {
    fail_errno("cannot look up {}", name);
  }
  if (out && ::fstat(out.fd.get(), &out.status) != 0) return {};
  return out;
}

std::string Handle::link() const {
  return fmt::format("/proc/self/fd/{}", fd.get());
}

std::string Handle::target() const {
  std::array<char, PATH_MAX> text{};
  const ssize_t length = ::readlinkat(fd.get(), "", text.data(), text.size());
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

Resolved resolve(const Tracee& tracee, const PathQuery& query, const OnLookup& on_lookup) {
  return Walk(tracee, query, on_lookup).run();
}

}  // namespace walcrash::tracer
