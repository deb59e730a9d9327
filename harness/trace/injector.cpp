#include "walcrash/trace/injector.h"

#include <algorithm>
#include <map>

#include <boost/icl/interval_set.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::trace {
namespace {

constexpr std::uint64_t kBlock = 4096;

using Blocks = boost::icl::interval_set<std::uint64_t, std::less,
                                        boost::icl::right_open_interval<std::uint64_t>>;

Blocks::interval_type blocks_around(Range bytes) {
  return {bytes.begin / kBlock, (bytes.end + kBlock - 1) / kBlock};
}

}  // namespace

// Only files' data takes space. Each filesystem has as much.
struct Injector::Disk {
  // Allocates in order, and returns how many of the claim's bytes have room.
  std::uint64_t take(const Claim& claim, bool whole, const Builder& builder) {
    const Tree& tree = builder.tree();
    std::uint64_t& used = used_by_root[builder.trace().roots.holding(claim.inode)];
    const auto [file, added] = files.try_emplace(claim.inode);
    Blocks& owned = file->second;
    if (added) {
      owned += blocks_around({0, claim.allocated});
      for (const auto& [offset, data] : tree.node(claim.inode).extents) {
        owned += blocks_around({offset, offset + data.size});
      }
    }
    Blocks wanted(blocks_around(claim.range));
    for (auto [run, end] = owned.equal_range(blocks_around(claim.range)); run != end; ++run)
      wanted -= *run;
    filled |= boost::icl::length(wanted) > size - used;
    if (whole && boost::icl::length(wanted) > size - used) return 0;
    for (const auto& gap : wanted) {
      const std::uint64_t end = std::min(gap.upper(), gap.lower() + size - used);
      owned += Blocks::interval_type(gap.lower(), end);
      used += end - gap.lower();
      if (end < gap.upper()) return claim.range.within({0, end * kBlock}).size();
    }
    return claim.range.size();
  }

  std::uint64_t size = 0;  // in blocks
  std::map<InodeId, std::uint64_t> used_by_root;
  bool filled = false;
  std::map<InodeId, Blocks> files;
};

Injector::Injector(FaultPlan plan) : plan_(std::move(plan)), progress_(plan_.faults.size()) {
  if (plan_.disk_full || plan_.counts_allocations) {
    disk_ = std::make_unique<Disk>(Disk{plan_.disk_full.value_or(Range::kNoEnd) / kBlock});
  }
}

Injector::~Injector() = default;

Permit Injector::decide(const Attempt& attempt) {
  Permit permit;
  for (std::size_t i = 0; i < plan_.faults.size(); ++i) {
    const Fault& fault = plan_.faults[i];
    Progress& progress = progress_[i];
    if (!matches(fault, attempt)) continue;
    ++progress.matches;
    if (fault.nth != 0 && (progress.fired || progress.matches < fault.nth)) continue;
    if (fault.kind == Fault::Kind::kShort && attempt.bytes <= fault.amount) continue;
    progress.fired = true;
    switch (fault.kind) {
      case Fault::Kind::kFail:
        if (permit.error == 0) permit.error = static_cast<int>(fault.amount);
        break;
      case Fault::Kind::kShort: permit.bytes = std::min(permit.bytes, fault.amount); break;
      case Fault::Kind::kHold: permit.hold = true; break;
      case Fault::Kind::kKill: permit.kill = true; break;
      case Fault::Kind::kDelay:
        permit.delay = std::max(permit.delay.value_or(0), fault.amount);
        break;
    }
  }
  return permit;
}

Permit Injector::apply(Permit permit, Attempt& attempt, std::optional<Claim> claim,
                       Builder& builder, const Origin& origin) {
  permit.bytes = std::min(permit.bytes, attempt.bytes);
  const bool writes = attempt.family == Family::kWrite;
  if (claim && writes) claim->range.end = claim->range.begin + permit.bytes;
  if (disk_ && claim && !claim->range.empty() && !permit.kill && permit.error == 0) {
    const std::uint64_t& used = disk_->used_by_root[builder.trace().roots.holding(claim->inode)];
    const std::uint64_t before = used;
    const std::uint64_t room = disk_->take(*claim, !writes, builder);
    if (used > before) attempt.allocated = before * kBlock;
    permit.bytes = std::min(permit.bytes, room);
    if (room == 0) permit.error = ENOSPC;
  }
  std::string outcome;
  if (permit.kill) {
    outcome = "was not reached: the process was killed";
  } else if (permit.error != 0) {
    outcome = "failed with " + errno_name(permit.error);
  } else if (permit.bytes < attempt.bytes) {
    outcome =
        fmt::format("was cut short to {} of {}", permit.bytes, counted(attempt.bytes, "byte"));
  }
  if (!outcome.empty()) note_fault(builder, origin, attempt, outcome);
  return permit;
}

void Injector::release(InodeId inode, Range range) {
  if (!disk_ || !disk_->files.contains(inode)) return;
  disk_->files[inode] -=
      Blocks::interval_type((range.begin + kBlock - 1) / kBlock, range.end / kBlock);
}

bool Injector::disturbed() const {
  for (std::size_t i = 0; i < plan_.faults.size(); ++i) {
    if (progress_[i].fired && disturbs(plan_.faults[i])) return true;
  }
  return disk_ && disk_->filled;
}

void Injector::require_all_fired() const {
  for (std::size_t i = 0; i < plan_.faults.size(); ++i) {
    const Fault& fault = plan_.faults[i];
    const auto [count, fired] = progress_[i];
    if (fired || !fault.required) continue;
    const std::string start = option_text(fault) + " never fired";
    if (count == 0) {
      fail(
          "{}: no {} call matched. The glob must match a path under the directory, or its base "
          "name",
          start, family_name(fault.family));
    }
    if (count < fault.nth) fail("{}: only {} matched; lower NTH", start, counted(count, "call"));
    fail("{}: no such call asked for more than {}", start, counted(fault.amount, "byte"));
  }
  if (plan_.disk_full && plan_.disk_must_fill && !disk_->filled) {
    std::uint64_t most = 0;
    for (const auto& [root, used] : disk_->used_by_root) most = std::max(most, used);
    fail("--disk-full {} never fired: the workload allocated only {}; give a smaller number",
         *plan_.disk_full, counted(most * kBlock, "byte"));
  }
}

void note_fault(Builder& builder, const Origin& origin, const Attempt& attempt,
                std::string_view outcome) {
  Names& names = builder.trace().names;
  const std::string_view call =
      origin.call == NameId{} ? family_name(attempt.family) : names[origin.call];
  builder.add(origin,
              Injected{names.intern(fmt::format("{} {} {}", call, attempt.paths.back(), outcome))});
}

}  // namespace walcrash::trace
