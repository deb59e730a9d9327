// The half of resolve.h that reads a call's arguments.
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "walcrash/tracer/requests.h"
#include "walcrash/tracer/resolve.h"

namespace walcrash::tracer {
namespace {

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
