#include "walcrash/wal/verify/file_checks.h"

#include <fmt/ranges.h>

#include "walcrash/wal/log/database.h"
#include "walcrash/wal/log/segments.h"

namespace walcrash::wal {
namespace {

using explore::Complaint;
using explore::Promises;
using Names = std::vector<std::string>;

// Every name that recycling can give to the file of segment `first`.
Names names_in_turn(const Strategy& strategy, std::uint64_t first, std::uint64_t last_segment) {
  const std::uint64_t distance = recycling_distance(strategy);
  Names names;
  for (std::uint64_t segment = first; segment <= last_segment + distance; segment += distance) {
    names.push_back(segment_path(segment));
  }
  return names;
}

Complaint check_sizes(sim::Fs& fs, const Names& names, std::uint64_t full_size) {
  for (const std::string& name : names) {
    const sim::Fs::Result size = fs.size(name);
    if (size == -ENOENT || size == static_cast<sim::Fs::Result>(full_size)) continue;
    if (size < 0) return fmt::format("{}: {}", name, errno_text(static_cast<int>(-size)));
    return fmt::format("the preallocated segment {} has {} bytes, not {}", name, size, full_size);
  }
  return std::nullopt;
}

// A file is removed only if the writer has made another under its next name, so one is always left.
Complaint check_one_name(sim::Fs& fs, const Names& names) {
  bool found = false;
  for (const std::string& name : names) {
    const sim::Fs::Result links = fs.link_count(name);
    if (links > 1) return fmt::format("the file of {} is under {} names", name, links);
    found = found || links == 1;
  }
  if (found) return std::nullopt;
  return fmt::format("a recycled file is under none of its names: {}", fmt::join(names, ", "));
}

Complaint check_needed(sim::Fs& fs, const Strategy& strategy) {
  Scheduler alone;
  Io io(fs, strategy, alone);
  const Layout layout(strategy.segment_bytes());
  try {
    const Control control = read_control(io);
    const std::uint64_t last = layout.segment(control.checkpoint);
    for (std::uint64_t segment = layout.segment(control.redo.end); segment <= last; ++segment) {
      const std::string path = segment_path(segment);
      if (!io.exists(path)) return fmt::format("recovery needs {}, which is gone", path);
    }
  } catch (const Failure& failure) {
    return failure.what();
  }
  return std::nullopt;
}

}  // namespace

std::vector<explore::InProcessCheck> file_checks(const Strategy& strategy,
                                                 std::uint64_t last_segment) {
  std::vector<explore::InProcessCheck> all;
  all.push_back({"renames: no segment that recovery needs is gone",
                 [strategy](sim::Fs& fs, Promises&) { return check_needed(fs, strategy); }});
  for (std::uint64_t first = 0; first < recycling_distance(strategy); ++first) {
    const Names names = names_in_turn(strategy, first, last_segment);
    if (strategy.recycle != Recycle::kOff && first < strategy.segments) {
      all.push_back({fmt::format("renames: the file of {} has exactly one name", names.front()),
                     [names](sim::Fs& fs, Promises&) { return check_one_name(fs, names); }});
    }
    if (strategy.init != Init::kAppend) {
      all.push_back(
          {fmt::format("segments: {} and its later names have the full size", names.front()),
           [names, size = strategy.segment_bytes()](sim::Fs& fs, Promises&) {
             return check_sizes(fs, names, size);
           }});
    }
  }
  return all;
}

}  // namespace walcrash::wal
