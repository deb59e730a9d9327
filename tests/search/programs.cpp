#include "search/programs.h"

#include <fcntl.h>

#include <algorithm>

#include <fmt/format.h>

namespace walcrash::explore {

void put(Fs& fs, const std::string& path, const std::string& text, std::uint64_t offset) {
  const auto fd = static_cast<int>(fs.open(path, O_WRONLY | O_CREAT));
  fs.pwrite(fd, text, offset);
  fs.close(fd);
}

void sync(Fs& fs, const std::string& path) {
  const auto fd = static_cast<int>(fs.open(path, O_RDONLY));
  fs.fsync(fd);
  fs.close(fd);
}

std::string get(Fs& fs, const std::string& path, std::size_t size) {
  std::string text(size, '\0');
  const auto fd = static_cast<int>(fs.open(path, O_RDONLY));
  if (fd < 0) return "(missing)";
  text.resize(static_cast<std::size_t>(fs.pread(fd, text, 0)));
  fs.close(fd);
  return text;
}

sim::TracePtr record(const Program& set_up, const Program& workload) {
  return record_in_process(set_up, workload);
}

result::Result prove(const sim::TracePtr& trace, const Test& good, const Options& options,
                     const std::string& model) {
  const auto run = [good](Fs& fs, Promises& promises) -> Complaint {
    if (good(fs, promises)) return std::nullopt;
    return "bad";
  };
  return Prover(trace, in_process_checks({{"check", run}})).prove(model::load(model), options);
}

sim::TracePtr renames(int count) {
  return record(
      [&](Fs& fs) {
        for (int i = 0; i < count; ++i) put(fs, fmt::format("old{}", i), "x");
      },
      [&](Fs& fs) {
        for (int i = 0; i < count; ++i) fs.rename(fmt::format("old{}", i), fmt::format("new{}", i));
      });
}

int renamed(Fs& fs) {
  std::vector<std::string> names;
  fs.list(".", names);
  return static_cast<int>(
      std::ranges::count_if(names, [](const std::string& name) { return name[0] == 'n'; }));
}

}  // namespace walcrash::explore
