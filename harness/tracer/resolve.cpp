#include "walcrash/tracer/resolve.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

#include <climits>

#include "walcrash/base/error.h"
#include "walcrash/trace/paths.h"
#include "walcrash/tracer/requests.h"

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
  std::optional<std::string> step(const std::string& name, bool is_last) {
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

open_how how_to_open(const Tracee& tracee, const Invocation& call) {
  if (call.has(Arg::kOpenHow)) {
    return tracee.read_value<open_how>(call[Arg::kOpenHow]).value_or(open_how{});
  }
  return {.flags = call.has(Arg::kFlags) ? call[Arg::kFlags] : O_CREAT | O_WRONLY | O_TRUNC};
}

std::optional<PathQuery> socket_path(const Tracee& tracee, const Invocation& call) {
  std::uint64_t address = call[Arg::kSocketAddress];
  std::size_t length = static_cast<socklen_t>(call[Arg::kLength]);
  if (call.has(Arg::kMessage)) {
    const msghdr message = tracee.read_value<msghdr>(call[Arg::kMessage]).value_or(msghdr{});
    address = reinterpret_cast<std::uint64_t>(message.msg_name);
    length = message.msg_namelen;
  }
  sockaddr_un name{};
  if (address == 0) return std::nullopt;
  tracee.read(address, {reinterpret_cast<char*>(&name), std::min(length, sizeof name)});
  if (name.sun_family != AF_UNIX || name.sun_path[0] == '\0') return std::nullopt;
  return PathQuery{.start = AT_FDCWD,
                   .path = {name.sun_path, ::strnlen(name.sun_path, sizeof name.sun_path)},
                   .follow = call.op() != Op::kBind};
}

std::optional<PathQuery> operand(const Tracee& tracee, const Invocation& call, Arg fd, Arg path) {
  PathQuery query{.start = call.has(fd) ? call.integer(fd) : AT_FDCWD, .follow = false};
  if (call[path] != 0) {
    auto text = tracee.read_string(call[path]);
    if (!text) return std::nullopt;
    query.path = std::move(*text);
  }
  // Calls differ in when they take an empty path to mean the descriptor; the others just fail.
  const bool may_be_cwd = (call[Arg::kAtFlags] & AT_EMPTY_PATH) != 0;
  if (query.path.empty() && query.start == AT_FDCWD && !may_be_cwd) return std::nullopt;
  return query;
}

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

int open_flags(const Tracee& tracee, const Invocation& call) {
  const auto flags = static_cast<int>(how_to_open(tracee, call).flags);
  return (flags & O_PATH) != 0 ? flags & (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : flags;
}

std::optional<PathQuery> first_operand(const Tracee& tracee, const Invocation& call) {
  if (call.op() == Op::kBind || call.op() == Op::kConnect) return socket_path(tracee, call);
  auto query = operand(tracee, call, Arg::kFd, call.has(Arg::kPath) ? Arg::kPath : Arg::kName);
  if (!query) return std::nullopt;
  const bool opens = call.op() == Op::kOpen;
  query->follow = follows_link(call, opens ? open_flags(tracee, call) : 0, query->path);
  query->in_root = opens && (how_to_open(tracee, call).resolve & RESOLVE_IN_ROOT) != 0;
  return query;
}

std::optional<PathQuery> second_operand(const Tracee& tracee, const Invocation& call) {
  if (!call.has(Arg::kNewFd) && !call.has(Arg::kNewName)) return std::nullopt;
  return operand(tracee, call, Arg::kNewFd, Arg::kNewName);
}

}  // namespace walcrash::tracer
