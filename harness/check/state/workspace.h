// One worker's scratch space: a crash state, and the file of its marks.
#pragma once

#include <sys/stat.h>

#include <memory>
#include <optional>
#include <string>

#include "walcrash/base/scratch.h"
#include "walcrash/base/text.h"
#include "walcrash/check/reads/read_tracker.h"
#include "walcrash/check/state/guests.h"
#include "walcrash/check/state/state_directory.h"

namespace walcrash::check {

class Workspace {
 public:
  // `parent` is as for a ScratchDir.
  Workspace(std::string parent, Guests& guests) : parent_(std::move(parent)), guests_(&guests) {}

  // Undoes `damage()`, and puts `state` on disk without noting a read. The paths may change.
  // With `copy` it takes those files, which must be the state's. The rest requires that this has
  // succeeded.
  void show(sim::View& state, const RealCopy* copy = nullptr);
  // For the caller to fill while a checker runs.
  Damage& damage() { return damage_; }

  // The folder that holds the state and the marks. It differs from worker to worker.
  const std::string& home_path() const { return site_->home.path(); }
  const Layout& layout() const { return site_->directory.tree().layout(); }
  // Of the first directory, where a checker starts.
  const std::string& state_path() const { return layout().directories().front(); }
  const std::string& marks_path() const { return site_->marks_path; }
  // Which inode of the state a real file is, wherever it has been moved since.
  std::optional<InodeId> identify(const struct stat& status) const {
    return site_->directory.tree().identify(status);
  }
  // What the state has there, unless the checker may have changed that name.
  std::optional<InodeId> untouched_at(const Place& place) const {
    return damage_.entries.contains(place) ? std::nullopt : site_->directory.tree().at(place);
  }
  // Whether it is the home, or the private folder around it.
  bool is_scratch_folder(const struct stat& status) const {
    const auto id = tracer::FileId::of(status);
    return id == site_->home_id || id == site_->outer_id;
  }
  // Whether a lookup would find what lies beside the real folder, not beside its stand-in.
  bool strays_from_stand_in(const struct stat& directory, std::string_view name) const {
    return tracer::FileId::of(directory) == site_->stand_ins_id && !parse_number(name);
  }
  bool lies_directly_in(const struct stat& folder) const {
    return tracer::FileId::of(folder) == site_->parent_id;
  }
  bool shares_filesystem(const struct stat& status) const {
    return status.st_dev == site_->home_id.device;
  }
  bool is_marks(const struct stat& status) const {
    return tracer::FileId::of(status) == site_->marks_id;
  }

  // Lets a process of the checker pass through the scratch folders, whichever user it has become.
  void admit(const tracer::Tracee& tracee);
  // Throws Error if there is next to no room left on its filesystem.
  void require_room() const;
  [[noreturn]] void refuse_lack_of_room() const;

  // The path of a file that has been read or changed since `show`, though the tracker did not see
  // that.
  std::optional<std::string> find_unseen_use(const ReadTracker& tracker);

 private:
  struct Site {
    Site(sim::View& state, const std::string& parent, InotifyGuard& guard, const RealCopy* copy);

    ScratchDir outer;
    ScratchDir home;
    std::string marks_path;
    StateDirectory directory;
    tracer::FileId parent_id;
    tracer::FileId outer_id;
    tracer::FileId home_id;
    tracer::FileId marks_id;
    tracer::FileId stand_ins_id;
  };

  bool patch(sim::View& state);
  void admit_guests();
  bool clear_home() const;
  void write_marks(sim::View& state);

  std::string parent_;
  Guests* guests_;
  std::set<uid_t> admitted_;
  InotifyGuard guard_;
  std::unique_ptr<Site> site_;
  Damage damage_;
};

}  // namespace walcrash::check
