#include "walcrash/check/reads/path_calls.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

#include <boost/filesystem/path.hpp>
#include <climits>
#include <fmt/format.h>

#include "walcrash/check/reads/interpreter.h"
#include "walcrash/check/reads/normalize_metadata.h"

namespace walcrash::check {
namespace {

using tracer::Arg;

constexpr std::size_t kMostHeldFiles = 12;
constexpr int kMostInterpreters = 6;
constexpr std::size_t kLargestControl = std::size_t{1} << 20U;

// The descriptors that a message passes.
std::vector<int> passed_descriptors(const tracer::Tracee& tracee, std::uint64_t address) {
  msghdr message = tracee.read_value<msghdr>(address).value_or(msghdr{});
  std::vector<char> control(std::min(message.msg_controllen, kLargestControl));
  if (control.empty()) return {};
  message.msg_controllen =
      tracee.read(reinterpret_cast<std::uint64_t>(message.msg_control), control);
  message.msg_control = control.data();
  std::vector<int> fds;
  for (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr;
       part = CMSG_NXTHDR(&message, part)) {
    const auto start = static_cast<std::size_t>(reinterpret_cast<char*>(part) - control.data());
    if (part->cmsg_len > message.msg_controllen - start) break;
    if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) continue;
    for (std::size_t at = CMSG_LEN(0); at + sizeof(int) <= part->cmsg_len; at += sizeof(int)) {
      std::memcpy(&fds.emplace_back(), &control[start + at], sizeof(int));
    }
  }
  return fds;
}

// The name, for SharedFiles, of the port or the abstract socket that a call binds.
std::optional<std::string> pathless_socket(const StoppedCall& call) {
  std::string address(std::min<std::size_t>(call.args()[Arg::kLength], sizeof(sockaddr_un)), '\0');
  address.resize(call.tracee().read(call.args()[Arg::kSocketAddress], address));
  // Both Internet families have the port there.
  sockaddr_in start{};
  std::memcpy(&start, address.data(), std::min(address.size(), sizeof start));
  if ((start.sin_family == AF_INET || start.sin_family == AF_INET6) && start.sin_port != 0) {
    return fmt::format("port {}", ntohs(start.sin_port));
  }
  constexpr std::size_t kPath = offsetof(sockaddr_un, sun_path);
  if (start.sin_family != AF_UNIX || address.size() <= kPath || address[kPath] != '\0') return {};
  return "socket " + address.substr(kPath);
}

bool runs_scripts(const std::string& program) {
  const std::string name = boost::filesystem::path(program).filename().string();
  return name.starts_with("python") ||
         std::ranges::count(std::array{"sh", "dash", "bash", "perl", "ruby", "node"}, name) > 0;
}

}  // namespace

void PathCalls::open(StoppedCall& call) {
  const int flags = tracer::open_flags(call.tracee(), call.args());
  const Target target = locator_->first(call);
  if (target.inode) {
    tracker_->read_permissions(*target.inode);
    if ((flags & O_TRUNC) != 0 && target.is(S_IFREG)) resize(call, *target.inode, 0);
  } else if ((flags & O_CREAT) != 0 && !target.real.file) {
    finish_creation(call, target);
  }
}

void PathCalls::stat(StoppedCall& call) {
  const auto query = tracer::first_operand(call.tracee(), call.args());
  std::optional<InodeId> inode;
  struct stat status{};
  if (query && query->path.empty() && query->start != AT_FDCWD) {
    // The commonest call of all, and quicker so.
    const Opened file = locator_->opened(call, query->start);
    std::tie(inode, status) = std::tie(file.inode, file.status());
  } else {
    const Target target = locator_->find(call, query);
    std::tie(inode, status) = std::tie(target.inode, target.real.file.status);
  }
  if (!inode) return;
  tracker_->read_status(*inode);
  if (locator_->around().normalize) normalize_status(call, status);
}

void PathCalls::use(StoppedCall& call) {
  const Target target = locator_->first(call);
  if (!target.inode) return;
  tracker_->read_permissions(*target.inode);
  if (sets_times(call)) tracker_->may_change(*target.inode);
}

void PathCalls::execute(StoppedCall& call) {
  const auto query = tracer::first_operand(call.tracee(), call.args());
  if (!query) return;
  Target program = locator_->find(call, query);
  const bool executable = (program.real.file.status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0;
  bool from_state = program.through_state;
  for (int depth = 0; depth <= kMostInterpreters && program.is(S_IFREG); ++depth) {
    if (program.inode) {
      tracker_->read_permissions(*program.inode);
      tracker_->read(*program.inode, {});
    }
    const auto interpreter = interpreter_of(program.real.file.link());
    if (!interpreter) break;
    program = locator_->find(call, tracer::PathQuery{.start = AT_FDCWD, .path = *interpreter});
    from_state |= program.through_state;
  }
  MissingPrograms& programs = *locator_->around().programs;
  if (program.real.file && executable) {
    programs.note_started(query->path);
    find_script(call, query->path);
  } else if (!from_state) {
    programs.note_absent(query->path);
  }
}

// As in `sh /home/me/check.sh`.
void PathCalls::find_script(const StoppedCall& call, const std::string& program) {
  if (!call.args().has(Arg::kWords) || !runs_scripts(program)) return;
  const auto second =
      call.tracee().read_value<std::uint64_t>(call.args()[Arg::kWords] + sizeof(std::uint64_t));
  const auto script = call.tracee().read_string(second.value_or(0));
  if (!script || !script->starts_with('/')) return;
  const Target target = locator_->find(call, tracer::PathQuery{.start = AT_FDCWD, .path = *script});
  if (!target.real.file && !target.through_state) locator_->around().programs->note_absent(*script);
}

void PathCalls::connect(StoppedCall& call) {
  const tracer::Invocation& args = call.args();
  if (!args.has(Arg::kMessage)) return use(call);
  const std::uint32_t count =
      args.has(Arg::kLength) ? static_cast<std::uint32_t>(args[Arg::kLength]) : 1;
  for (std::uint32_t i = 0; i < std::min<std::uint32_t>(count, IOV_MAX); ++i) {
    follow_message(call, args[Arg::kMessage] + (i * sizeof(mmsghdr)));
  }
}

void PathCalls::follow_message(StoppedCall& call, std::uint64_t address) {
  tracer::Invocation alone = call.args();
  alone.values.at(alone.call->position(Arg::kMessage).value()) = address;
  const Target socket = locator_->find(call, tracer::first_operand(call.tracee(), alone));
  if (socket.inode) tracker_->read_permissions(*socket.inode);
  // Whoever receives a descriptor may not be traced.
  for (const int fd : passed_descriptors(call.tracee(), address)) {
    const Opened file = locator_->opened(call, fd);
    if (file.inode) {
      tracker_->lose_track_of(*file.inode);
    } else if (file.is(S_IFDIR) && locator_->is_inside(file.descriptor.file)) {
      tracker_->lose_track();
    }
  }
}

void PathCalls::truncate(StoppedCall& call) {
  const Target target = locator_->first(call);
  if (!target.inode || !target.is(S_IFREG)) return;
  if (call.args().has(Arg::kPath)) tracker_->read_permissions(*target.inode);
  resize(call, *target.inode, call.args()[Arg::kLength]);
}

void PathCalls::resize(StoppedCall& call, InodeId file, std::uint64_t size) {
  const auto result = call.finish();
  if (result && *result >= 0) return tracker_->truncated(file, size);
  // It may have failed only afterwards.
  tracker_->may_write(file, {size, Range::kNoEnd});
}

void PathCalls::change_permissions(StoppedCall& call) {
  const Target target = locator_->first(call);
  if (!target.inode) return;
  tracker_->read_permissions(*target.inode);
  if (call.args().op() == tracer::Op::kSetXattr) return tracker_->may_spoil(*target.inode);
  tracker_->may_change(*target.inode);
}

void PathCalls::bind(StoppedCall& call) {
  if (const auto name = pathless_socket(call)) {
    locator_->around().turn->change(*name);
    locator_->around().outside->add_used(*name);
  }
  create(call);
}

void PathCalls::create(StoppedCall& call) {
  const Target target = locator_->first(call);
  if (!target.real.file) finish_creation(call, target);
}

void PathCalls::finish_creation(StoppedCall& call, const Target& target) {
  if (target.place) tracker_->may_change(*target.place);
  if (target.place || locator_->takes_room(target.real.directory)) call.finish();
}

void PathCalls::link(StoppedCall& call) {
  const Target from = locator_->first(call);
  const Target to = locator_->second(call);
  if (from.inode) tracker_->read_permissions(*from.inode);
  if (!from.real.file || to.real.file) return;
  if (locator_->are_apart(from.real.file, to.real.directory)) return call.answer(-EXDEV);
  may_leave(from, to);
  if (to.place) tracker_->may_change(*to.place);
  if (from.inode || to.place) call.finish();
}

void PathCalls::remove(StoppedCall& call) {
  Target target = locator_->first(call);
  if (!target.real.file || (!target.inode && !target.place)) return;
  const bool of_directory =
      call.args().op() == tracer::Op::kRmdir || (call.args()[Arg::kAtFlags] & AT_REMOVEDIR) != 0;
  if (of_directory && target.inode) tracker_->list(*target.inode);
  may_take_name_of(target);
  finish_removal(call, std::move(target));
}

void PathCalls::rename(StoppedCall& call) {
  const Target from = locator_->first(call);
  Target to = locator_->second(call);
  if (locator_->are_apart(from.real.directory, to.real.directory)) return call.answer(-EXDEV);
  if (!from.real.file || !to.real.directory) return;
  may_take_name_of(from);
  may_take_name_of(to);
  may_leave(from, to);
  const int flags = call.args().integer(Arg::kFlags);
  if ((flags & RENAME_EXCHANGE) != 0) {
    may_leave(to, from);
    to = {};
  } else if (to.inode && from.is(S_IFDIR) && (flags & RENAME_NOREPLACE) == 0) {
    tracker_->list(*to.inode);
  }
  finish_removal(call, std::move(to));
}

void PathCalls::may_take_name_of(const Target& target) {
  if (target.place) tracker_->may_change(*target.place);
  // A sticky directory asks who owns the file; moving a directory writes to it.
  const bool sticky = (target.real.directory.status.st_mode & S_ISVTX) != 0;
  if (target.inode && (sticky || target.is(S_IFDIR))) tracker_->read_permissions(*target.inode);
}

void PathCalls::may_leave(const Target& from, const Target& to) {
  if (!from.real.file || !to.real.directory) return;
  if (!from.inode && !(from.is(S_IFDIR) && locator_->is_inside(from.real.file))) return;
  if (locator_->is_inside(to.real.directory)) return;
  // A directory of the checker's own may hold files of the state.
  if (!from.inode) return tracker_->lose_track();
  tracker_->lose_track_of(*from.inode);
}

void PathCalls::finish_removal(StoppedCall& call, Target victim) {
  const bool failed = call.finish().value_or(0) < 0;
  if (failed || !victim.inode) return;
  tracker_->may_spoil(*victim.inode);
  if (removed_.size() < kMostHeldFiles) removed_.push_back(std::move(victim.real.file));
}

}  // namespace walcrash::check
