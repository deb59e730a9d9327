// A trace with every kind of inode and event. version1.trace holds it, so it must not change.
#pragma once

#include "walcrash/trace/trace.h"

namespace walcrash::trace {

constexpr InodeId kLog{1};
constexpr InodeId kSub{2};
constexpr InodeId kTemporary{3};
constexpr InodeId kPointer{4};

inline Entry entry(Trace& trace, std::string_view name, InodeId directory = Roots::kFirst) {
  return {directory, trace.names.intern(name)};
}

inline void add(Trace& trace, const Action& action, std::string_view call = "call") {
  trace.events.add({action, trace.names.intern(call), ProcessId{1}, SiteId{1}});
}

inline Trace sample() {
  Trace trace;
  trace.recording = {"/data", {"sh", "run.sh"}, {"*.pid"}, {"--fail fsync:log:EIO"}, {"a"},
                     {"b"},   {"/wal"}};
  trace.processes.add({4711, "sh"});
  trace.sites.add({0xfedcba9876543210, "commit at log.c:7"});
  trace.inodes.add({.size = 10, .extents = {{2, trace.payloads->add("start")}}});
  trace.inodes.add({.type = FileType::kDirectory, .permissions = {0700, 1, 2}});
  trace.inodes.add({});
  trace.inodes.add({.type = FileType::kSymlink, .target = "../log"});
  trace.inodes[Roots::kFirst].entries[trace.names.intern("log")] = kLog;
  trace.inodes[Roots::kFirst].entries[trace.names.intern("sub")] = kSub;
  const Entry temporary = entry(trace, "t");
  const Entry final_name = entry(trace, "caf\xc3\xa9\n\xff", kSub);
  add(trace, Create{temporary, kTemporary}, "openat");
  add(trace, Write{kTemporary, 4090, trace.payloads->add({"ab\0cdefgh", 9})}, "pwrite64");
  add(trace, Rename{temporary, final_name}, "rename");
  add(trace, Create{entry(trace, "pointer", kSub), kPointer}, "symlink");
  add(trace, Link{entry(trace, "second"), kLog}, "link");
  add(trace, Unlink{entry(trace, "log")}, "unlink");
  add(trace, Truncate{kLog, 5}, "ftruncate");
  add(trace, Allocate{kLog, {3, 4}, true, false}, "fallocate");
  add(trace, SetPermissions{kLog, {04600, 7, 8}}, "fchmod");
  add(trace, Injected{trace.names.intern("fsync log failed with EIO")}, "fsync");
  add(trace, Sync{SyncKind::kFdatasync, kLog, {}, EventId{8}, 5}, "fdatasync");
  add(trace, Mark{trace.payloads->add("done")}, "write");
  add(trace, Exit{}, "exit_group");
  return trace;
}

}  // namespace walcrash::trace
