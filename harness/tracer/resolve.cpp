#include "walcrash/tracer/resolve.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <vector>

#include <climits>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::tracer {
namespace {

constexpr int kMostLinks = 40;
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
    if (!query_.path.starts_with('/')) at_.file = enter(tracee_.fd_link(query_.start));
    push(query_.path);
    while (!ahead_.empty()) {
      if (!at_.file || !S_ISDIR(at_.file.status.st_mode)) return {};
      std::string name = std::move(ahead_.back());
      ahead_.pop_back();
      step(std::move(name));
    }
    return std::move(at_);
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

  void push(std::string_view path) {
    if (path.starts_with('/')) at_ = {.file = root()};
    const std::vector<std::string_view> parts = split(path, '/');
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
      if (!part->empty()) ahead_.emplace_back(*part);
    }
  }

  void step(std::string name) {
    Handle directory = std::move(at_.file);
    if (name == "." || (name == ".." && directory.id() == root().id())) {
      at_ = {.file = std::move(directory)};
      return;
    }
    if (on_lookup_) on_lookup_(directory, name);
    Handle file = Handle::open(directory.fd.get(), name, false);
    if (name == "..") {
      at_ = {.file = std::move(file)};
    } else if (file && S_ISLNK(file.status.st_mode) && (query_.follow || !ahead_.empty())) {
      follow(std::move(directory), name, file);
    } else {
      at_ = {std::move(file), std::move(directory), std::move(name)};
    }
  }

  void follow(Handle directory, const std::string& name, const Handle& link) {
    at_ = {};
    if (++links_ > kMostLinks) return;
    if (is_in_proc(directory)) {
      // "self" means the reader, and the links of a process lead to files, not to paths.
      if (directory.status.st_ino != kProcRoot) {
        at_.file = Handle::open(directory.fd.get(), name, true);
        return;
      }
      if (name == "self" || name == "thread-self") {
        at_.file =
            enter(name == "self" ? fmt::format("/proc/{}", tracee_.pid)
                                 : fmt::format("/proc/{}/task/{}", tracee_.pid, tracee_.tid));
        return;
      }
    }
    std::array<char, PATH_MAX> target{};
    const ssize_t length = ::readlinkat(link.fd.get(), "", target.data(), target.size());
    if (length <= 0) return;
    at_.file = std::move(directory);
    push({target.data(), static_cast<std::size_t>(length)});
  }

  const Tracee& tracee_;
  const PathQuery& query_;
  const OnLookup& on_lookup_;
  Resolved at_;
  std::vector<std::string> ahead_;  // the next one is last
  int links_ = 0;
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

Resolved resolve(const Tracee& tracee, const PathQuery& query, const OnLookup& on_lookup) {
  return Walk(tracee, query, on_lookup).run();
}

}  // namespace walcrash::tracer
