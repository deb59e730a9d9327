// The trace while it is being recorded, and which real files its inodes are.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/record/snapshot.h"
#include "walcrash/trace/paths.h"

namespace walcrash::record {

// What is ignored counts as outside the directory, and is not followed.
class TraceWriter : public trace::Builder {
 public:
  explicit TraceWriter(Snapshot start);

  const tracer::Handle& top(trace::InodeId root) const { return roots_.at(index_of(root)); }
  // Unless there is one already that ends with `rest`.
  void warn_once(std::string_view start, std::string_view rest);

  // Adds to the scope, unless it is there.
  void note(const std::string& sentence);

  // Logs whatever makes the trace's file equal to the real one, which `fd` reads.
  void catch_up(const trace::Origin& origin, trace::InodeId inode, int fd);

  // The inode that a real file is, if it is followed.
  std::optional<trace::InodeId> find(const tracer::Handle& file) const;
  // The place that a path names, if it is followed. Throws if its file is not the expected one.
  std::optional<trace::Entry> entry(const tracer::Resolved& place);
  bool ignores(const std::string& path) const { return trace::ignores(trace().recording, path); }

  // Follows a file that has just been created in `directory`.
  trace::InodeId adopt(const tracer::Handle& file, trace::InodeId directory,
                       const std::string& path);
  // A file that is not followed has just been created, perhaps with the number of one that was.
  void disown(const tracer::Handle& file) { files_.erase(file.id()); }
  // The file may have gained or lost a name, here or elsewhere. Takes its time, in case that was
  // the last.
  void recount(const tracer::Handle& file);

 private:
  struct Followed {
    trace::InodeId inode{};
    bool nameless = false;  // so a file with its number and a name is another
  };

  std::vector<tracer::Handle> roots_;
  std::map<tracer::FileId, Followed> files_;
};

// Throws an Error that names the first difference between the trace and the real directory. Gives
// each inode there its final modification time.
void self_check(TraceWriter& writer);

}  // namespace walcrash::record
