// The built-in log's recovery, on a real log that the input damages. It may refuse; no more.
#include <fcntl.h>

#include "oracle/choices.h"
#include "target.h"
#include "walcrash/sim/fake/fake_fs.h"
#include "walcrash/wal/log/database.h"
#include "walcrash/wal/log/run.h"

namespace walcrash::fuzz {
namespace {

struct Written {
  sim::TracePtr trace;
  std::vector<trace::Write> writes;  // damage goes where the log has put something
};

Written write_log() {
  Written log{wal::Runner({}, wal::standard_workload()).record({}).trace};
  for (const trace::Event& event : log.trace->events) {
    if (const auto* write = std::get_if<trace::Write>(&event.action)) log.writes.push_back(*write);
  }
  return log;
}

// The root's files, and those of its directories.
std::vector<std::string> all_files(sim::Fs& fs) {
  std::vector<std::string> files;
  std::vector<std::string> top;
  fs.list(".", top);
  for (const std::string& name : top) {
    std::vector<std::string> below;
    if (fs.list(name, below) < 0) files.push_back(name);
    for (const std::string& child : below) files.push_back(fmt::format("{}/{}", name, child));
  }
  return files;
}

// False once no file is left.
bool damage(sim::Fs& fs, const Written& log, oracle::Choices& choices) {
  const std::vector<std::string> files = all_files(fs);
  if (files.empty()) return false;
  const std::string path = choices.pick(files);
  const std::size_t kind = choices.below(16);
  const trace::Write near = choices.pick(log.writes);
  const std::size_t high = choices.below(256);
  const std::uint64_t offset =
      (kind % 2 == 0 ? near.offset : 0) + (high < 128 ? 0 : (high - 128) * 64) + choices.below(64);
  std::string bytes(1 + choices.below(40), '\0');
  for (char& byte : bytes) byte = static_cast<char>(choices.below(256));
  if (kind == 15) {
    fs.unlink(path);
  } else if (kind == 14) {
    fs.rename(path, choices.pick(files));
  } else if (kind == 13) {
    fs.rename(path, path.substr(0, path.size() - 1) + bytes.front());
  } else {
    const auto fd = static_cast<int>(fs.open(path, O_WRONLY));
    kind == 12 ? fs.ftruncate(fd, offset) : fs.pwrite(fd, bytes, offset);
    fs.close(fd);
  }
  return true;
}

}  // namespace

Shape shape() {
  return {};
}

void run(std::string_view input) {
  static const Written kLog = write_log();
  oracle::Choices choices(input);
  // Without the checksum, damaged records get further.
  const wal::Strategy strategy{.bug = choices.among({wal::Bug::kNone, wal::Bug::kNoCrc})};
  const auto state =
      sim::intact_state(kLog.trace, kLog.trace->events.size() * choices.below(256) / 255);
  sim::FakeFs fs(&state->unnoted());
  while (!choices.exhausted() && damage(fs, kLog, choices)) {
  }
  wal::Scheduler alone;
  wal::Io io(fs, strategy, alone);
  try {
    const wal::Database recovered(io);
  } catch (const wal::Failure&) {
    return;
  }
}

}  // namespace walcrash::fuzz
