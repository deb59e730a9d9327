// Files outside the workspaces, such as a scratch file with a fixed name, through which runs of
// checkers that are side by side could spoil each other's answers.
#pragma once

#include <mutex>
#include <set>
#include <shared_mutex>
#include <string>

namespace walcrash::check {

// Runs are side by side until one uses a file that another changed meanwhile, and from then on one
// at a time. Safe from any thread.
//
// A file goes by its real path, a listing by its directory's path and a slash, and a socket without
// a path by anything that does not start with one.
class SharedFiles {
 public:
  // One run, from before its first call until after its last.
  class Turn {
   public:
    // Nobody tells of the changes of an unwatched run, so it is alone if any run has made one.
    explicit Turn(SharedFiles& files, bool watched = true);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    // Before the call that makes the change.
    void change(const std::string& path);
    // Whether another run may have changed one of `used` during this one. If so, the answer is of
    // no use, and later turns are alone.
    bool is_spoilt(const std::set<std::string>& used);

   private:
    SharedFiles* files_;
    std::shared_lock<std::shared_mutex> among_others_;
    std::unique_lock<std::shared_mutex> alone_;
    std::set<std::string> own_changes_;
    std::set<std::string> others_changes_;
  };

 private:
  std::shared_mutex floor_;
  std::mutex mutex_;  // for the rest, and for the turns' changes
  std::set<Turn*> turns_;
  bool any_change_ = false;
  bool one_at_a_time_ = false;
};

}  // namespace walcrash::check
