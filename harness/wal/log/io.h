// The log's calls on the seam: each is a point for the scheduler, and throws if it fails.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/base/error.h"
#include "walcrash/sim/fs.h"
#include "walcrash/wal/log/scheduler.h"
#include "walcrash/wal/log/strategy.h"

namespace walcrash::wal {

using sim::Where;

// The log cannot go on: a call failed, or recovery refuses what it found. As PostgreSQL does after
// a failed sync, it then stops altogether.
class Failure : public Error {
 public:
  using Error::Error;

  std::string phase;  // as in "while creating a segment"; empty outside any
};

// Runs `work`, and gives a Failure that has no phase yet this one.
template <typename Work>
decltype(auto) during(std::string_view phase, const Work& work) {
  try {
    return work();
  } catch (Failure& failure) {
    if (failure.phase.empty()) failure.phase = phase;
    throw;
  }
}

class Io;

// An open file. It must not outlive its Io.
class File {
 public:
  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  // Less than `size` bytes only at the file's end.
  std::string read(std::uint64_t offset, std::size_t size);
  // These retry short writes.
  void write(std::uint64_t offset, std::string_view data, Where where = Where::current());
  void write(std::uint64_t offset, std::span<std::string_view> pieces,
             Where where = Where::current());
  void allocate(std::uint64_t size, Where where = Where::current());
  void fsync(Where where = Where::current());
  void fdatasync(Where where = Where::current());

 private:
  friend class Io;

  File(Io& io, int fd, std::string_view path) : io_(&io), fd_(fd), path_(path) {}
  std::uint64_t written(sim::Fs::Result result, std::uint64_t asked) const;
  void sync(sim::Fs::Result (sim::Fs::*call)(int, Where), std::string_view name, Where where);

  Io* io_;
  int fd_;
  std::string path_;
};

// What every part of the log needs. All three arguments must outlive it.
class Io {
 public:
  Io(sim::Fs& fs, const Strategy& strategy, Scheduler& scheduler)
      : fs_(&fs), strategy_(&strategy), scheduler_(&scheduler) {}

  const Strategy& strategy() const { return *strategy_; }
  bool planted(Bug bug) const { return strategy_->bug == bug; }
  Scheduler& scheduler() const { return *scheduler_; }

  File open(std::string_view path, int flags, Where where = Where::current());
  // None if there is no such file.
  std::optional<File> try_open(std::string_view path, int flags, Where where = Where::current());
  bool exists(std::string_view path);
  std::vector<std::string> list(std::string_view directory);

  void mkdir(std::string_view path, Where where = Where::current());
  void rename(std::string_view from, std::string_view to, Where where = Where::current());
  void link(std::string_view from, std::string_view to, Where where = Where::current());
  void unlink(std::string_view path, Where where = Where::current());
  // Cleans up after a failure, so it reports none of its own.
  void discard(std::string_view path, Where where = Where::current());

  // These open, fsync and close.
  void fsync(std::string_view file, Where where = Where::current());
  void fsync_directory(std::string_view directory, Where where = Where::current());

 private:
  friend class File;

  void note_change(std::string_view path);

  sim::Fs* fs_;
  const Strategy* strategy_;
  Scheduler* scheduler_;
  // Changed since their directory's last sync, while there are two actors. They decide whether the
  // next sync concerns both.
  std::vector<std::string> unsynced_names_;
};

}  // namespace walcrash::wal
