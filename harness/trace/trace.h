// A recorded run: the starting directory and the events. It holds all that a check needs.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/base/id.h"
#include "walcrash/trace/event.h"
#include "walcrash/trace/payloads.h"
#include "walcrash/trace/roots.h"

namespace walcrash::trace {

enum class FileType : std::uint8_t { kFile, kDirectory, kSymlink, kFifo, kSocket };

struct Extent {
  std::uint64_t offset = 0;
  Blob data;
};

// An inode as it was at the start, or when it was created.
struct Inode {
  FileType type = FileType::kFile;
  Permissions permissions;
  std::uint64_t size = 0;             // of a file
  std::vector<Extent> extents;        // of a file: sorted, disjoint, below `size`; gaps are holes
  std::map<NameId, InodeId> entries;  // of a directory
  std::string target;                 // of a symlink
  // Its modification time when the run ended or it lost its last name, in nanoseconds since 1970.
  // Every crash state shows the same. 0 if unknown.
  std::int64_t modified = 0;
  // If a symlink's target leads, by way of the outside, into a directory under test or to a folder
  // with a StandIn: the same as a path that starts with theirs. Empty if the target is that
  // already.
  std::string leads_to;
};

struct Process {
  std::uint32_t pid = 0;  // 0 if there is none, as on the fake filesystem
  std::string name;
  ProcessId
      parent{};  // an earlier one, which forked it or which it was before an exec; 0 if unknown
};

// A place in the workload's code that makes a call.
struct Site {
  std::uint64_t key = 0;  // the same in every run of the same binaries; 0 if unknown
  std::string source;     // as in "durable_rename at fd.c:731"; empty if unknown
};

// An asynchronous request; see requests.h.
struct Request {
  std::vector<RequestId> after;  // sorted: the incomplete ones that it is linked or drained behind
};

// Strings, each stored once. NameId{0} is the empty one.
class Names {
 public:
  Names() { intern({}); }

  NameId intern(std::string_view text);
  std::optional<NameId> find(std::string_view text) const;
  const std::string& operator[](NameId id) const { return texts_[id]; }
  std::size_t size() const { return texts_.size(); }

 private:
  Table<NameId, std::string> texts_;
  std::map<std::string, NameId, std::less<>> ids_;
};

// A directory under test besides the first.
struct OtherDirectory {
  std::string path;  // absolute
  std::string name;  // what the paths of its files start with, as in "../wal"
};

// A folder outside, to which a symlink leads and from which another leads back. A crash state has a
// folder of links in its place, so that the way back ends in the state.
struct StandIn {
  struct Link {
    std::string name;
    std::string target;  // absolute
  };
  std::string path;
  std::vector<Link> links;  // one for each of its entries
};

// What a verdict must say about how the run was recorded.
struct Recording {
  std::string directory;              // the absolute path of the first directory under test
  std::vector<std::string> command;   // the workload
  std::vector<std::string> ignored;   // globs; such paths stay as they were at the start
  std::vector<std::string> faults;    // each injected fault, as the option that asks for it
  std::vector<std::string> limits;    // why a verdict is at best bounded, one sentence each
  std::vector<std::string> warnings;  // one sentence each
  // Where symlinks lead out of the directory to something that changed during the run.
  std::vector<std::string> changed_outside;
  std::vector<OtherDirectory> others;  // by root, from the second
  std::vector<StandIn> stand_ins;
  // The files outside that the workload changed or removed, and those inside that it changed and
  // that have a name outside.
  std::vector<std::string> written_outside;
  // The command of --server. It is only ever shown, since a trace may be a stranger's.
  std::string server;
  // What else the scope must say, one sentence each.
  std::vector<std::string> notes;

  // The paths of all the directories under test, by root.
  std::vector<std::string> directories() const;
  // "." for the first.
  std::string name_of(InodeId root) const;
  // Adds to `changed_outside`, with a warning.
  void note_changed_outside(std::string_view link, const std::string& target);
};

// Copies share their payloads. ProcessId{0} and SiteId{0} stand for "unknown".
struct Trace {
  // Throws Error past the limit.
  void add_event(const Event& event);

  std::shared_ptr<Payloads> payloads = std::make_shared<Payloads>();
  Names names;
  Roots roots;
  Table<InodeId, Inode> inodes{Inode{.type = FileType::kDirectory, .permissions = {.mode = 0755}}};
  Table<ProcessId, Process> processes{Process{}};
  Table<SiteId, Site> sites{Site{}};
  Table<RequestId, Request> requests{Request{}};
  Table<EventId, Event> events;
  Recording recording;
};

}  // namespace walcrash::trace
