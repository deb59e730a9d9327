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

// What a verdict must say about how the run was recorded.
struct Recording {
  std::string directory;              // the absolute path of the directory under test
  std::vector<std::string> command;   // the workload
  std::vector<std::string> ignored;   // globs; such paths stay as they were at the start
  std::vector<std::string> faults;    // each injected fault, as the option that asks for it
  std::vector<std::string> limits;    // why a verdict is at best bounded, one sentence each
  std::vector<std::string> warnings;  // one sentence each
  // Where symlinks lead out of the directory to something that changed during the run.
  std::vector<std::string> changed_outside;
  std::string
      server;  // the command of --server; only ever shown, since a trace may be a stranger's

  // Adds to that list, with a warning.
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
  Table<EventId, Event> events;
  Recording recording;
};

}  // namespace walcrash::trace
