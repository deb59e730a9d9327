#include "walcrash/check/cores.h"

#include <algorithm>

namespace walcrash::check {

Cores::Lease::Lease(Cores& cores) : cores_(&cores) {
  if (::sched_getaffinity(0, sizeof allowed_, &allowed_) == 0) core_ = cores.take(allowed_);
  if (!core_) return;
  cpu_set_t one{};
  CPU_SET(*core_, &one);
  ::sched_setaffinity(0, sizeof one, &one);
}

Cores::Lease::~Lease() {
  if (!core_) return;
  ::sched_setaffinity(0, sizeof allowed_, &allowed_);
  const std::lock_guard lock(cores_->mutex_);
  cores_->taken_.erase(*core_);
}

// It starts from the core that the scheduler chose, which spreads several walcrash processes out.
std::optional<int> Cores::take(const cpu_set_t& allowed) {
  const int current = std::max(::sched_getcpu(), 0);
  const std::lock_guard lock(mutex_);
  for (int step = 0; step < CPU_SETSIZE; ++step) {
    const int core = (current + step) % CPU_SETSIZE;
    if (CPU_ISSET(core, &allowed) && taken_.insert(core).second) return core;
  }
  return std::nullopt;
}

}  // namespace walcrash::check
