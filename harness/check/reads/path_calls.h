#pragma once

#include <vector>

#include "walcrash/check/reads/locator.h"

namespace walcrash::check {

// What the calls that take a path read and change. Serves one run.
//
// A call that changes an entry is finished before the next is looked at, so that it cannot alter
// where another one's path leads.
class PathCalls {
 public:
  PathCalls(Locator& locator, ReadTracker& tracker) : locator_(&locator), tracker_(&tracker) {}

  void open(StoppedCall& call);
  void stat(StoppedCall& call);
  // A call that depends on the permissions at most, or sets the times.
  void use(StoppedCall& call);
  void execute(StoppedCall& call);
  void connect(StoppedCall& call);
  void truncate(StoppedCall& call);
  void change_permissions(StoppedCall& call);

  void bind(StoppedCall& call);
  void create(StoppedCall& call);
  void link(StoppedCall& call);
  void remove(StoppedCall& call);
  void rename(StoppedCall& call);

 private:
  // For a call that makes the missing name of `target`.
  void finish_creation(StoppedCall& call, const Target& target);
  void find_script(const StoppedCall& call, const std::string& program);
  void resize(StoppedCall& call, InodeId file, std::uint64_t size);
  void follow_message(StoppedCall& call, std::uint64_t address);
  void may_take_name_of(const Target& target);
  // `from` gets the name `to`.
  void may_leave(const Target& from, const Target& to);
  // Makes a call that takes the name of `victim`, if there is one.
  void finish_removal(StoppedCall& call, Target victim);

  Locator* locator_;
  ReadTracker* tracker_;
  // Removed files, held so that their identities do not pass to new ones. Where one does, the new
  // file's reads are taken for the old one's, which is needless but safe.
  std::vector<tracer::Handle> removed_;
};

}  // namespace walcrash::check
