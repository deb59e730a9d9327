#include "walcrash/check/reads/locator.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include <climits>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"

namespace walcrash::check {
namespace {

using tracer::Op;

std::string link_target(const std::string& link) {
  std::array<char, PATH_MAX> target{};
  const ssize_t length = ::readlink(link.c_str(), target.data(), target.size());
  return {target.data(), length < 0 ? 0 : static_cast<std::size_t>(length)};
}

// In a user namespace of its own a checker passes through directories whose modes stop our walk.
bool outruns_us(const tracer::Tracee& tracee, const struct stat& directory) {
  return (directory.st_mode & S_IXUSR) == 0 && ::geteuid() != 0 &&
         link_target(tracee.proc("ns/user")) != link_target("/proc/self/ns/user");
}

// Such a call needs nothing of a file that is not the state's. It may name the live directory, as
// one that walks through its parent does.
bool only_glances(const StoppedCall& call) {
  const Op op = call.args().op();
  return op == Op::kStat || op == Op::kAccess || op == Op::kReadlink || op == Op::kOpen ||
         (op == Op::kLookup && !sets_times(call));
}

// Whether a path that stayed clear of the state may lead into it after the call.
bool may_redirect(const StoppedCall& call, const Target& target) {
  const Op op = call.args().op();
  if (op == Op::kOpaque || call.name() == "chroot") return true;
  return !target.place &&
         (op == Op::kMkdir || op == Op::kSymlink || op == Op::kLink || op == Op::kRename);
}

[[noreturn]] void refuse_annex(const StoppedCall& call, const std::string& path) {
  fail(
      "the checker follows a symlink out of the crash state, to files that changed during the run "
      "but were not recorded: {} calls {} on {}. Put them under --dir and make the link relative, "
      "or --ignore the link to leave them out of the verdict",
      call.tracee().name(), call.name(), path);
}

}  // namespace

bool sets_times(const StoppedCall& call) {
  return call.name().find("utime") != std::string_view::npos;
}

Locator::Locator(const Workspace& workspace, const LiveDirectory& live, OutsidePaths& outside,
                 ReadTracker& tracker)
    : workspace_(&workspace),
      live_(&live),
      outside_(&outside),
      tracker_(&tracker),
      proc_device_(tracer::Handle::open(AT_FDCWD, "/proc", true).status.st_dev) {
  outside.begin_run();
}

Target Locator::find(const StoppedCall& call, const std::optional<tracer::PathQuery>& query) const {
  if (!query || (only_glances(call) && outside_->contains(*query))) return {};
  if (live_->would_hold(query->path)) refuse(call, query->path, false);
  Target target = walk(call, *query);
  if (may_redirect(call, target)) outside_->suspend();
  return target;
}

Target Locator::walk(const StoppedCall& call, const tracer::PathQuery& query) const {
  bool by_link = false;
  bool outside = true;
  const auto on_lookup = [&](const tracer::Handle& directory, std::string_view name) {
    if (live_->is(directory.status) && name != "..") refuse(call, query.path, by_link);
    if (by_link && live_->is_annex(directory.status)) refuse_annex(call, query.path);
    const auto inode = workspace_->identify(directory.status);
    outside &=
        !inode && !workspace_->is_home(directory.status) && directory.status.st_dev != proc_device_;
    if (!inode) return;
    by_link = name != "..";
    tracker_->look_up({*inode, std::string(name)});
    if (outruns_us(call.tracee(), directory.status)) tracker_->lose_track();
  };
  Target target{.real = tracer::resolve(call.tracee(), query, on_lookup)};
  if (const tracer::Handle& file = target.real.file) {
    if (live_->is(file.status) && !only_glances(call)) refuse(call, query.path, by_link);
    if (by_link && live_->is_annex(file.status)) refuse_annex(call, query.path);
    if (workspace_->is_marks(file.status)) tracker_->read_marks();
    target.inode = workspace_->identify(file.status);
    outside &= !target.inode && !workspace_->is_marks(file.status);
  }
  if (outside) outside_->add(query);
  if (const tracer::Handle& directory = target.real.directory) {
    if (const auto inode = workspace_->identify(directory.status)) {
      target.place = Place{*inode, target.real.name};
    }
  }
  return target;
}

Target Locator::first(const StoppedCall& call) const {
  return find(call, tracer::first_operand(call.tracee(), call.args()));
}

Target Locator::second(const StoppedCall& call) const {
  return find(call, tracer::second_operand(call.tracee(), call.args()));
}

Opened Locator::opened(const StoppedCall& call, int fd) const {
  Opened file;
  if (fd < 0) return file;
  if (::stat(call.tracee().fd_link(fd).c_str(), &file.status) != 0) {
    call.tracee().require_access();
    return {};
  }
  if (live_->is(file.status) && !only_glances(call)) refuse(call, {}, false);
  file.inode = workspace_->identify(file.status);
  return file;
}

bool Locator::is_inside(const std::string& link) const {
  return path_starts_with(link_target(link), workspace_->state_path());
}

void Locator::refuse(const StoppedCall& call, const std::string& path, bool by_link) const {
  fail(
      "the checker reaches into the live directory {}, which is no crash state: {} calls {} on {}. "
      "{}",
      live_->path(), call.tracee().name(), call.name(), path.empty() ? "it" : path,
      by_link ? "A symlink in the state has an absolute target there; make that relative, or do "
                "not follow it"
              : "Use a relative path or $WALCRASH_DIR, and keep the checker's own files elsewhere");
}

}  // namespace walcrash::check
