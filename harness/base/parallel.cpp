#include "walcrash/base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "walcrash/base/stop.h"

namespace walcrash {
namespace {

// Assigns items to workers. A worker whose stretch is empty takes the far half of the longest one.
class WorkQueue {
 public:
  WorkQueue(std::size_t items, unsigned workers) : stretches_(workers) {
    for (unsigned i = 0; i < workers; ++i) {
      stretches_[i].begin = items * i / workers;
      stretches_[i].end = items * (i + 1) / workers;
    }
  }

  std::optional<std::size_t> next(unsigned worker) {
    Stretch& own = stretches_[worker];
    while (!stopped_) {
      if (const std::lock_guard lock(own.mutex); own.begin < own.end) return own.begin++;
      if (!refill(own)) break;
    }
    return std::nullopt;
  }

  void stop(const std::exception_ptr& failure) {
    if (!stopped_.exchange(true)) failure_ = failure;
  }

  // Once the workers have ended.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct alignas(kCacheLine) Stretch {
    std::mutex mutex;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  // False if no other worker has an item left.
  bool refill(Stretch& own) {
    Stretch* longest = nullptr;
    std::size_t most = 0;
    for (Stretch& other : stretches_) {
      const std::lock_guard lock(other.mutex);
      if (other.end - other.begin <= most) continue;
      most = other.end - other.begin;
      longest = &other;
    }
    if (longest == nullptr) return false;
    const std::scoped_lock lock(own.mutex, longest->mutex);
    own.begin = longest->begin + ((longest->end - longest->begin) / 2);
    own.end = std::exchange(longest->end, own.begin);
    return true;
  }

  std::vector<Stretch> stretches_;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::uint64_t StripedCounter::total() const {
  std::uint64_t sum = 0;
  for (const Part& part : parts_) sum += part.value;
  return sum;
}

unsigned usable_cores() {
  cpu_set_t set;
  if (::sched_getaffinity(0, sizeof set, &set) == 0) return static_cast<unsigned>(CPU_COUNT(&set));
  return std::max(1U, std::thread::hardware_concurrency());
}

void parallel_for(std::size_t items, unsigned jobs,
                  const std::function<void(unsigned, std::size_t)>& work) {
  const auto workers = static_cast<unsigned>(std::clamp<std::size_t>(items, 1, std::max(jobs, 1U)));
  WorkQueue queue(items, workers);
  const auto loop = [&](unsigned worker) {
    try {
      while (const auto item = queue.next(worker)) {
        throw_if_interrupted();
        work(worker, *item);
      }
    } catch (...) {
      queue.stop(std::current_exception());
    }
  };
  {
    std::vector<std::jthread> threads;
    for (unsigned worker = 1; worker < workers; ++worker) threads.emplace_back(loop, worker);
    loop(0);
  }
  queue.rethrow();
}

}  // namespace walcrash
