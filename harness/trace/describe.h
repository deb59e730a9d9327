// Events in users' terms: with paths, not inode numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "walcrash/trace/trace.h"
#include "walcrash/trace/tree.h"

namespace walcrash::trace {

struct Description {
  // The same for all forms of a call: "create", "mkdir", "symlink", "link", "unlink", "rename",
  // "write", "truncate", "fallocate", "chmod", "mark", "exit", "fault", or a sync_name.
  std::string_view kind;
  std::string path;  // what it acts on; for a rename, the new name; empty for a mark or the exit
  std::string text;  // as in "rename t to f" or "write log (100 bytes at 4096)"
};

// "fsync", "fdatasync", "O_DSYNC", "O_SYNC", "msync", "syncfs" or "sync_file_range".
std::string_view sync_name(SyncKind kind);

// `before` is the tree to which every earlier event has been applied.
Description describe(const Trace& trace, const Tree& before, const Event& event);
Table<EventId, Description> describe_all(const Trace& trace);

// As in "postgres[4711]".
std::string process_label(const Process& process);

// Whether the action changes something under the directory.
bool is_change(const Action& action);

// Whether the event says that a call failed, was cut short or was killed. To be delayed or held
// disturbs nothing.
bool is_disturbance(const Trace& trace, const Event& event);

}  // namespace walcrash::trace
