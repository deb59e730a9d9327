// One call of the log while it is applied, and the functions that apply each kind.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "walcrash/import/paths.h"

namespace walcrash::import {

// All that the calls share.
struct World {
  explicit World(trace::Trace start) : directory(std::move(start)), paths(directory, tasks) {}

  Directory directory;
  Tasks tasks;
  Paths paths;
  // Descriptors on their way through sockets, by the path that the log shows.
  std::multimap<std::string, std::shared_ptr<OpenFile>> in_transit;
  std::uint64_t files_opened = 0;
  bool met_directory = false;
  std::uint32_t first_pid = 0;
  bool exited = false;      // the first process has
  bool shows_ends = false;  // of tasks; strace -qq does not
};

// Made when the call begins, since another thread may close its descriptors before it returns.
class Step {
 public:
  Step(World& shared, const LoggedCall& made, const Task& by);

  // What kFd or kNewFd refers to; null for a file outside. Throws Error for a file of the
  // directory that was not opened in the log.
  OpenFile* file(Arg descriptor = Arg::kFd) const;
  // The same without the error, for calls that change nothing.
  const std::shared_ptr<OpenFile>& known_file(Arg descriptor = Arg::kFd) const {
    return descriptor == Arg::kFd ? first_ : second_;
  }

  // The operands: kFd with kPath or kName, and kNewFd with kNewName.
  Resolved first(int open_flags = 0) const;
  Resolved second() const;
  Resolved resolve(Arg descriptor, const Value* path, bool follow) const;
  // Throws Error if the operand's entry is free.
  void require_existing(const Resolved& resolved) const;

  const Value& result() const;
  // Logs an event of this call.
  void emit(const trace::Action& action) const { world.directory.emit(action); }

  World& world;
  const LoggedCall& call;
  Task task;
  trace::EventId began;  // the next event when it began
  bool quiet = false;    // no call that may change a file ran beside it

 private:
  std::shared_ptr<OpenFile> first_;
  std::shared_ptr<OpenFile> second_;
};

// What applies such a call; null if it does not matter.
using Handler = void (*)(const Step&);
Handler handler_of(const LoggedCall& call);

// Each is for calls of the Op of its name that succeeded.

// name_calls.cpp
void apply_open(const Step& step);
void apply_create(const Step& step);  // kMkdir, kMknod, kBind and kSymlink
void apply_link(const Step& step);
void apply_unlink(const Step& step);
void apply_rename(const Step& step);
void apply_permissions(const Step& step);  // kChmod and kSetXattr

// data_calls.cpp
void apply_write(const Step& step);
void apply_copy(const Step& step);
void apply_truncate(const Step& step);
void apply_fallocate(const Step& step);
void apply_sync(const Step& step);  // of all kinds, and failed ones too
void apply_read(const Step& step);
void apply_seek(const Step& step);
void apply_stat(const Step& step);

// task_calls.cpp
void apply_aside(const Step& step);
void apply_ioctl(const Step& step);
void apply_mapping(const Step& step);  // kMap, kRemap, kProtect and kAdvise
void apply_execute(const Step& step);
void apply_exit(const Step& step);

}  // namespace walcrash::import
