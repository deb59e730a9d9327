// Keeps a checker on the core of the thread that traces it. The two only ever take turns, and
// waking the other on a second core, at each traced call, costs more than the call.
#pragma once

#include <sched.h>

#include <mutex>
#include <optional>
#include <set>

namespace walcrash::check {

// Safe from any thread.
class Cores {
 public:
  // While it lives, this thread and the processes that it starts run on one core, which no other
  // lease has. If none is free, or the system refuses, nothing changes.
  class Lease {
   public:
    explicit Lease(Cores& cores);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

   private:
    Cores* cores_;
    cpu_set_t allowed_{};
    std::optional<int> core_;
  };

 private:
  std::optional<int> take(const cpu_set_t& allowed);

  std::mutex mutex_;
  std::set<int> taken_;
};

}  // namespace walcrash::check
