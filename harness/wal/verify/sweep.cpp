#include "walcrash/wal/verify/sweep.h"

#include <map>

#include "walcrash/base/error.h"

namespace walcrash::wal {
namespace {

using trace::Fault;

// The blocks of new files that a run writes or allocates.
std::uint64_t blocks_taken(const trace::Trace& trace) {
  std::set<std::pair<trace::InodeId, std::uint64_t>> blocks;
  const auto take = [&](trace::InodeId inode, trace::Range range) {
    if (trace.inodes[inode].size > 0) return;
    for (auto block = range.begin / sim::kBlockSize; block * sim::kBlockSize < range.end; ++block) {
      blocks.emplace(inode, block);
    }
  };
  for (const trace::Event& event : trace.events) {
    if (const auto* write = std::get_if<trace::Write>(&event.action)) {
      take(write->inode, {write->offset, write->offset + write->data.size});
    } else if (const auto* allocate = std::get_if<trace::Allocate>(&event.action)) {
      take(allocate->inode, allocate->range);
    }
  }
  return blocks.size();
}

}  // namespace

void SweepPlans::learn_from(const LogRun& run) {
  for (const Sweep sweep : sweeps_) {
    switch (sweep) {
      case Sweep::kEachFault:
        for (const Fault& fault : trace::each_fault(run.attempts, run.attempts.size())) add(fault);
        break;
      case Sweep::kEachSite:
        for (const Fault& fault : trace::each_fault(run.attempts, 0)) add(fault);
        break;
      case Sweep::kFullDisk: add_budgets(run); break;
      case Sweep::kKills: add_at_each_call(run, Fault::Kind::kKill); break;
      case Sweep::kRaces: add_at_each_call(run, Fault::Kind::kDelay); break;
    }
  }
}

void SweepPlans::add(const Fault& fault) {
  // A site's short write may be of another length in another interleaving.
  const std::uint64_t error = fault.kind == Fault::Kind::kFail ? fault.amount : 0;
  const std::string key =
      fmt::format("{} {} {} {} {} {}", static_cast<int>(fault.kind), static_cast<int>(fault.family),
                  fault.site, fault.glob, fault.nth, error);
  if (seen_.insert(key).second) plans_.emplace_back(base_).faults.push_back(fault);
}

void SweepPlans::add_at_each_call(const LogRun& run, Fault::Kind kind) {
  std::map<std::pair<trace::Family, std::string>, std::uint64_t> counts;
  for (const trace::Attempt& attempt : run.attempts) {
    Fault fault{.kind = kind, .family = attempt.family, .glob = attempt.paths.front()};
    if (kind == Fault::Kind::kKill) {
      fault.nth = ++counts[{fault.family, fault.glob}];
      add(fault);
    } else if (attempt.family == trace::Family::kFsync) {
      fault.nth = 0;
      fault.shown = "a delay of fsync " + fault.glob;
      fault.glob = "*";
      fault.site = attempt.site;
      add(fault);
    }
  }
}

void SweepPlans::add_budgets(const LogRun& run) {
  for (const std::uint64_t needed = blocks_taken(*run.trace); budgets_ < needed; ++budgets_) {
    plans_.emplace_back(base_).disk_full = budgets_ * sim::kBlockSize;
  }
}

}  // namespace walcrash::wal
