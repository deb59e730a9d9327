// One worker's scratch space: a crash state, and the file of its marks.
#pragma once

#include <sys/stat.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/base/scratch.h"
#include "walcrash/check/reads/read_tracker.h"
#include "walcrash/check/state/state_directory.h"

namespace walcrash::check {

class Workspace {
 public:
  // `parent` is as for a ScratchDir.
  explicit Workspace(std::string parent = {});
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  // Undoes `damage()`, and puts `state` on disk without noting a read. The paths may change.
  // The rest requires that this has succeeded.
  void show(sim::View& state);
  // For the caller to fill while a checker runs.
  Damage& damage() { return damage_; }

  // The folder that holds the state and the marks. It differs from worker to worker.
  const std::string& home_path() const;
  const std::string& state_path() const;
  const std::string& marks_path() const;
  // Which inode of the state a real file is, wherever it has been moved since.
  std::optional<InodeId> identify(const struct stat& status) const;
  bool is_home(const struct stat& status) const;
  bool is_marks(const struct stat& status) const;

  // The path of a file that has been read or changed since `show`, though the tracker did not see
  // that.
  std::optional<std::string> find_unseen_use(const ReadTracker& tracker);

 private:
  struct Site;

  bool patch(sim::View& state);
  bool clear_home() const;
  void write_marks(sim::View& state);

  std::string parent_;
  InotifyGuard guard_;
  std::unique_ptr<Site> site_;
  Damage damage_;
};

}  // namespace walcrash::check
