// The pages that a failed sync has marked clean though the disk lacks them. The kernel may drop
// such a page at any time, and a later read then gives what the disk has.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/trace/trace.h"

namespace walcrash::trace {

// It follows a trace while that grows, and costs nothing until a sync fails.
class CleanedPages {
 public:
  // For a recording in which they were used.
  static constexpr std::string_view kLimit =
      "The workload used cached data after its sync had failed. The kernel may have dropped those "
      "pages by then, which this recording does not show.";

  struct Page {
    InodeId file{};
    std::uint64_t offset = 0;
    std::string on_disk;  // up to the end of the file
  };

  explicit CleanedPages(const Trace& trace) : trace_(&trace) {}

  // Before the failed sync is added. Returns the pages that it gives up.
  std::vector<Page> give_up(const Sync& sync);
  bool empty() const { return pages_.empty(); }

  void read(InodeId file, Range range);
  // From now on, the file may be read at any time.
  void map(InodeId file);
  // Whether one was read, or written in part, which keeps the rest of it.
  bool were_used();

 private:
  void follow_writes();

  const Trace* trace_;
  std::size_t followed_ = 0;  // events
  // Each page's file and offset, with how many of its bytes the file had.
  std::map<std::pair<InodeId, std::uint64_t>, std::uint64_t> pages_;
  std::set<InodeId> mapped_;
  bool used_ = false;
};

}  // namespace walcrash::trace
