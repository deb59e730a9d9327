#include "walcrash/sim/state/read_log.h"

#include <algorithm>
#include <bit>

namespace walcrash::sim {
namespace {

bool extends(const Probe& earlier, const Probe& next) {
  if (earlier.kind != next.kind || earlier.inode != next.inode) return false;
  if (next.a < earlier.a || next.a > earlier.b) return false;
  return next.kind == Probe::Kind::kSize ||
         (next.kind == Probe::Kind::kBytes && earlier.a / kBlockSize == next.a / kBlockSize);
}

}  // namespace

void ReadLog::note(const Probe& probe) {
  // A read notes a size and then bytes, so its forerunner's probes are the last two.
  const bool is_range = probe.kind == Probe::Kind::kSize || probe.kind == Probe::Kind::kBytes;
  for (std::size_t back = 1; is_range && back <= std::min<std::size_t>(2, probes_.size()); ++back) {
    Probe& earlier = probes_[probes_.size() - back];
    if (extends(earlier, probe)) {
      earlier.b = std::max(earlier.b, probe.b);
      return;
    }
  }
  probes_.push_back(probe);
  if (probes_.size() > (2 * distinct_) + 4096) remove_repeats();
}

std::vector<Probe> ReadLog::take() {
  remove_repeats();
  std::vector<Probe> taken = probes_;
  probes_.clear();
  distinct_ = 0;
  return taken;
}

void ReadLog::clear() {
  found_file_ = false;
  probes_.clear();
  distinct_ = 0;
}

void ReadLog::remove_repeats() {
  // An open-addressed set of positions, counted from 1.
  slots_.assign(std::bit_ceil((2 * probes_.size()) + 1), 0);
  const std::size_t mask = slots_.size() - 1;
  distinct_ = 0;
  for (const Probe probe : probes_) {
    const std::uint64_t place = probe.a + (std::uint64_t{index_of(probe.inode)} << 24U);
    std::size_t at = (((place + (probe.b << 12U)) * 0x9e3779b97f4a7c15U) >> 32U) & mask;
    while (slots_[at] != 0 && probes_[slots_[at] - 1] != probe) at = (at + 1) & mask;
    if (slots_[at] != 0) continue;
    probes_[distinct_] = probe;
    slots_[at] = static_cast<std::uint32_t>(++distinct_);
  }
  probes_.resize(distinct_);
}

}  // namespace walcrash::sim
