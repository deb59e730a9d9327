#include "walcrash/check/reads/locator.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include <boost/filesystem/path.hpp>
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

int open_flags_of(const StoppedCall& call) {
  return call.args().op() == Op::kOpen ? tracer::open_flags(call.tracee(), call.args()) : 0;
}

bool opens_to_write(const StoppedCall& call) {
  return (open_flags_of(call) & (O_ACCMODE | O_CREAT | O_TRUNC)) != 0;
}

// Whether the call itself may change what is at the end of its path. A device keeps nothing.
bool changes(const StoppedCall& call, const tracer::Resolved& end) {
  if (!end.file && !end.directory) return false;
  switch (call.args().op()) {
    case Op::kOpen:
      return end.file ? S_ISREG(end.file.status.st_mode) && (open_flags_of(call) & O_TRUNC) != 0
                      : (open_flags_of(call) & O_CREAT) != 0;
    case Op::kBind:
    case Op::kMkdir:
    case Op::kMknod:
    case Op::kSymlink:
    case Op::kLink: return !end.file;
    case Op::kTruncate:
    case Op::kChmod:
    case Op::kSetXattr:
    case Op::kUnlink:
    case Op::kRmdir: return static_cast<bool>(end.file);
    case Op::kRename: return true;
    default: return end.file && sets_times(call);
  }
}

std::string real_path(const tracer::PathQuery& query, const tracer::Resolved& end) {
  if (end.directory) {
    return (boost::filesystem::path(link_target(end.directory.link())) / end.name).string();
  }
  return end.file ? link_target(end.file.link()) : query.path;
}

// `live` is the live directory that the call reaches into, if it does.
void keep_out_of(const std::string* live, const StoppedCall& call, const std::string& path,
                 bool by_link = false) {
  if (live == nullptr) return;
  fail(
      "the checker reaches into the live directory {}, which is no crash state: {} calls {} on {}. "
      "{}",
      *live, call.tracee().name(), call.name(), path.empty() ? "it" : path,
      by_link
          ? "The way there is by a symlink to a folder outside, or by links that changed during "
            "the run; link to that directory itself"
          : "Use a relative path or $WALCRASH_DIR, and keep the checker's own files elsewhere");
}

}  // namespace

bool sets_times(const StoppedCall& call) {
  return call.name().find("utime") != std::string_view::npos;
}

Locator::Locator(const trace::Trace& trace, const Surroundings& around, ReadTracker& tracker)
    : around_(around),
      tracker_(&tracker),
      links_(trace, *around.workspace, *around.live),
      written_(*around.live),
      proc_device_(tracer::Handle::open(AT_FDCWD, "/proc", true).status.st_dev) {
  around.outside->begin_run();
}

Target Locator::find(const StoppedCall& call, const std::optional<tracer::PathQuery>& query) {
  if (!query) return {};
  const Op op = call.args().op();
  if (op == Op::kStat || op == Op::kAccess) around_.programs->note_lookup(query->path);
  if (only_glances(call) && around_.outside->is_clear(*query) && !opens_to_write(call)) return {};
  keep_out_of(around_.live->would_hold(query->path), call, query->path);
  Target target = walk(call, *query);
  if (may_redirect(call, target)) around_.outside->suspend();
  if (op == Op::kReadlink && target.is(S_IFLNK) &&
      (target.inode || links_.contains(target.real.file.status))) {
    expose(call, *query);
  }
  return target;
}

Target Locator::walk(const StoppedCall& call, const tracer::PathQuery& query) {
  Workspace& workspace = *around_.workspace;
  LinkedFiles::Route route;
  Target target;
  bool clear = true;
  bool admitted = false;
  const auto on_lookup = [&](const tracer::Handle& directory, std::string_view name) {
    if (name != "..")
      keep_out_of(around_.live->find(directory.status), call, query.path, route.by_link);
    const auto inode = workspace.identify(directory.status);
    const bool is_ours = workspace.is_scratch_folder(directory.status);
    clear &= !inode && !is_ours && directory.status.st_dev != proc_device_;
    if (is_ours && !std::exchange(admitted, true)) workspace.admit(call.tracee());
    links_.step(route, directory, inode, name, query.path);
    if (!inode) return;
    target.through_state = true;
    tracker_->look_up({*inode, std::string(name)});
    if (outruns_us(call.tracee(), directory.status)) tracker_->lose_track();
  };
  target.real = tracer::resolve(call.tracee(), query, on_lookup);
  if (const tracer::Handle& file = target.real.file) {
    if (!only_glances(call)) {
      keep_out_of(around_.live->find(file.status), call, query.path, route.by_link);
    }
    if (workspace.is_marks(file.status)) tracker_->read_marks();
    target.inode = workspace.identify(file.status);
  }
  if (const tracer::Handle& directory = target.real.directory) {
    if (const auto inode = workspace.identify(directory.status)) {
      target.place = Place{*inode, target.real.name};
    }
  }
  if (!target.inode && !target.place && end_elsewhere(call, query, target.real, route) && clear) {
    around_.outside->add_clear(query);
  }
  return target;
}

bool Locator::end_elsewhere(const StoppedCall& call, const tracer::PathQuery& query,
                            const tracer::Resolved& end, const LinkedFiles::Route& route) {
  const std::string path = real_path(query, end);
  if (path_starts_with(path, around_.workspace->home_path())) return false;
  // A link in /proc leads past the top.
  if (end.file || end.directory) keep_out_of(around_.live->above(path), call, query.path);
  const bool linked = links_.arrive(route, end.file, call, query.path);
  // A new name changes a file too.
  if (linked && (changes(call, end) || call.args().op() == Op::kLink))
    refuse_change(call, query.path);
  // Its physical path may have been taken for clear.
  if (linked) around_.outside->suspend();
  // A descriptor was judged when it was opened, and a pipe has no path.
  if (query.path.empty() || !path.starts_with('/')) return false;
  const bool written = !linked && written_.arrive(call, query.path, end.file, path);
  const mode_t mode = end.file.status.st_mode;
  if (changes(call, end) || (opens_to_write(call) && (S_ISREG(mode) || S_ISFIFO(mode)))) {
    around_.turn->change(path);
  }
  // What goes to the end of a log cannot bear on an answer.
  if ((open_flags_of(call) & (O_ACCMODE | O_APPEND)) == (O_WRONLY | O_APPEND)) return false;
  around_.outside->add_used(path);
  return !linked && !written;
}

// The checker learns where a link leads, and may go there without it.
void Locator::expose(const StoppedCall& call, tracer::PathQuery link) {
  link.follow = true;
  const tracer::Handle end = tracer::resolve(call.tracee(), link).file;
  if (!end || links_.contains(end.status) || is_inside(end)) return;
  links_.add(end.status);
  around_.outside->suspend();
}

Target Locator::first(const StoppedCall& call) {
  return find(call, tracer::first_operand(call.tracee(), call.args()));
}

Target Locator::second(const StoppedCall& call) {
  return find(call, tracer::second_operand(call.tracee(), call.args()));
}

Opened Locator::opened(const StoppedCall& call, int fd) {
  Opened file{descriptors_.get(call.tracee(), fd)};
  if (!file.descriptor.file) return file;
  if (!only_glances(call)) keep_out_of(around_.live->find(file.status()), call, {});
  file.inode = around_.workspace->identify(file.status());
  return file;
}

Opened Locator::opened_to_change(const StoppedCall& call, int fd) {
  Opened file = opened(call, fd);
  if (!file.inode && (file.is(S_IFREG) || file.is(S_IFDIR)) && links_.contains(file.status())) {
    refuse_change(call, {});
  }
  return file;
}

bool Locator::is_inside(const tracer::Handle& file) const {
  return around_.workspace->layout().holds(link_target(file.link()));
}

bool Locator::are_apart(const tracer::Handle& a, const tracer::Handle& b) const {
  const std::vector<std::string>& tops = around_.workspace->layout().directories();
  if (tops.size() == 1 || !a || !b || !is_inside(a) || !is_inside(b)) return false;
  return std::ranges::any_of(tops, [&](const std::string& top) {
    return path_starts_with(link_target(a.link()), top) !=
           path_starts_with(link_target(b.link()), top);
  });
}

bool Locator::takes_room(const tracer::Handle& file) const {
  return (S_ISREG(file.status.st_mode) || S_ISDIR(file.status.st_mode)) &&
         around_.workspace->shares_filesystem(file.status);
}

void Locator::note_listing(const tracer::Handle& directory) {
  const std::string path = link_target(directory.link());
  if (!path_starts_with(path, around_.workspace->home_path()))
    around_.outside->add_used(path + "/");
}

}  // namespace walcrash::check
