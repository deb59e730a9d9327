#include "walcrash/check/state/workspace.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <sstream>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/check/state/file_writer.h"

namespace walcrash::check {
namespace {

constexpr InodeId kHome{std::numeric_limits<std::uint32_t>::max()};  // for the guard
constexpr std::uint64_t kLeastRoom = 65536;
constexpr std::string_view kState = "state";
constexpr std::string_view kMarks = "marks";
constexpr std::string_view kStandIns = "links";

struct stat status_of(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return {};
  return status;
}

std::string make_directory(std::string path) {
  if (::mkdir(path.c_str(), S_IRWXU) != 0) fail_errno("cannot make the scratch folder {}", path);
  return path;
}

}  // namespace

Workspace::Site::Site(sim::View& state, const std::string& parent, InotifyGuard& guard,
                      const RealCopy* copy)
    : outer("check", parent),
      home("run", outer.path()),
      marks_path(home / kMarks),
      directory(state,
                Layout(state.trace().recording, make_directory(home / kState), home / kStandIns),
                make_directory(outer / "attic"), &guard, copy),
      parent_id(tracer::FileId::of(status_of(outer / ".."))),
      outer_id(tracer::FileId::of(status_of(outer.path()))),
      home_id(tracer::FileId::of(status_of(home.path()))) {
  guard.watch(open_file(home.path(), O_PATH).get(), kHome);
}

void Workspace::show(sim::View& state, const RealCopy* copy) {
  if (copy != nullptr || !patch(state)) {
    site_.reset();
    guard_.take();
    site_ = std::make_unique<Site>(state, parent_, guard_, copy);
  }
  damage_ = {};
  admit_guests();
  write_marks(state.unnoted());
  layout().make_stand_ins();
  site_->stand_ins_id = tracer::FileId::of(status_of(site_->home / kStandIns));
  guard_.take();
}

bool Workspace::patch(sim::View& state) {
  if (!site_) return false;
  for (std::size_t i = 0; i < layout().directories().size(); ++i) {
    if (identify(status_of(layout().directories()[i])) != id_at<InodeId>(i)) return false;
  }
  try {
    return site_->directory.patch(state, damage_) && clear_home() && layout().tidy();
  } catch (const Error&) {
    // If the cause is not the last checker's doing, the fresh start reports it.
    return false;
  }
}

void Workspace::admit_guests() {
  // The guests only grow, so the home admits all that the outer folder does.
  admitted_ = guests_->admit_to(site_->outer.path());
  guests_->admit_to(site_->home.path());
}

void Workspace::admit(const tracer::Tracee& tracee) {
  if (::geteuid() != 0) return;
  const std::string status = tracer::read_proc(tracee.proc("status"));
  std::istringstream users(status.substr(std::min(status.find("\nUid:"), status.size())));
  std::string label;
  users >> label;
  for (uid_t user = 0; users >> user;) {
    if (user == 0 || admitted_.contains(user)) continue;
    guests_->add(user);
    admit_guests();
  }
}

void Workspace::require_room() const {
  struct statvfs room{};
  if (::statvfs(site_->outer.path().c_str(), &room) == 0 && room.f_blocks > 0 &&
      (::geteuid() == 0 ? room.f_bfree : room.f_bavail) * room.f_frsize < kLeastRoom) {
    refuse_lack_of_room();
  }
}

void Workspace::refuse_lack_of_room() const {
  fail(
      "the checker has run out of room in {}, so its answer says nothing of the crash state. Make "
      "room there, set TMPDIR to a larger filesystem, or lower --jobs",
      parent_);
}

// What the last checker left beside the state would show the next one an earlier state.
bool Workspace::clear_home() const {
  const auto names = list_directory(site_->home.path());
  return std::ranges::all_of(names, [&](const std::string& name) {
    return name == kState || remove_tree(site_->home / name);
  });
}

void Workspace::write_marks(sim::View& state) {
  std::string text;
  for (const std::string& mark : state.marks()) text.append(mark).push_back('\n');
  const Fd file = open_file(site_->marks_path, O_WRONLY | O_CREAT | O_EXCL);
  write_all(file.get(), text, site_->marks_path);
  write_metadata(AT_FDCWD, site_->marks_path,
                 {.permissions = {.user = ::geteuid(), .group = ::getegid()}});
  site_->marks_id = tracer::FileId::of(status_of(site_->marks_path));
}

std::optional<std::string> Workspace::find_unseen_use(const ReadTracker& tracker) {
  if (damage_.everything) return std::nullopt;
  const DiskTree& tree = site_->directory.tree();
  for (const Place& place : guard_.take()) {
    if (place.directory == kHome) {
      if (place.name == kMarks && !tracker.has_read_marks()) return "the marks";
      continue;
    }
    if (damage_.entries.contains(place) || !tree.is_under_root(place.directory)) continue;
    const auto inode = place.name.empty() ? place.directory : tree.at(place);
    // What passes through a FIFO is not the state's.
    if (inode && tree.find(*inode)->type == trace::FileType::kFifo) continue;
    // The kernel calls an O_TMPFILE file by its number.
    if (!inode && place.name.starts_with('#')) continue;
    const bool seen =
        inode && (tracker.inodes_read().contains(*inode) || damage_.inodes.contains(*inode) ||
                  damage_.spoiled.contains(*inode));
    if (!seen) return tree.path(place);
  }
  return std::nullopt;
}

}  // namespace walcrash::check
