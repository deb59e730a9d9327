// Whose changes a mark speaks for, where several processes or threads print marks of their own.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "walcrash/trace/trace.h"

namespace walcrash::search {

// A change belongs to the thread that made it if that prints marks, or else to the nearest process
// above it that does. A mark that follows changes of its own writer promises just those. Any other
// mark, and the exit, promises every change; so does any mark for a writer that prints no more.
class Writers {
 public:
  explicit Writers(const trace::Trace& trace);

  // For each writer that has any, its changes before `end` that nothing before `begin` has
  // promised.
  std::vector<std::vector<trace::EventId>> unpromised(std::size_t begin, std::size_t end) const;

  // The same, change by change: the first promise that speaks for each. Those that are not listed
  // are promised by the next.
  std::map<trace::EventId, trace::EventId> deferred() const;

 private:
  struct Writer {
    std::vector<trace::EventId> marks;
    std::vector<trace::EventId> changes;
  };

  std::vector<Writer> writers_;  // none unless there are several
  std::vector<trace::EventId> promises_of_all_;
};

}  // namespace walcrash::search
