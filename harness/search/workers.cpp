#include "walcrash/search/workers.h"

#include <atomic>
#include <map>
#include <mutex>

#include "walcrash/base/parallel.h"

namespace walcrash::search {

Swept sweep(const Stretch& stretch, unsigned workers,
            const std::function<std::optional<Failure>(unsigned, std::size_t)>& attempt) {
  alignas(kCacheLine) std::atomic<std::size_t> next = stretch.begin;
  alignas(kCacheLine) std::atomic<std::size_t> end = stretch.end;
  std::mutex mutex;
  std::map<std::size_t, Failure> failures;
  Swept swept;
  try {
    parallel_for(stretch.end - stretch.begin, workers, [&](unsigned worker, std::size_t item) {
      const std::size_t position = stretch.in_order ? next++ : stretch.begin + item;
      if (position >= end) return;
      std::optional<Failure> failure = attempt(worker, position);
      if (!failure) return;
      const std::lock_guard lock(mutex);
      failures.emplace(position, std::move(*failure));
      if (failures.size() > stretch.enough_failures) failures.erase(std::prev(failures.end()));
      if (failures.size() == stretch.enough_failures) end = failures.rbegin()->first + 1;
    });
  } catch (const OutOfTime&) {
    swept.out_of_time = true;
  }
  swept.end = end;
  for (auto& [position, failure] : failures) swept.failures.push_back(std::move(failure));
  return swept;
}

}  // namespace walcrash::search
