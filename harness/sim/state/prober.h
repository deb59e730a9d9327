// Answers probes in the member of a class, and narrows the class until all its states agree.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "walcrash/sim/state/probe.h"
#include "walcrash/sim/state/state_class.h"

namespace walcrash::sim {

class Prober {
 public:
  explicit Prober(StateClass& state_class);

  // Equal in two states just if the probe learns the same in both. Bytes are hashed.
  std::uint64_t value(const Probe& probe);

  // Gives free effects the member's fate until no state of the class answers a probe otherwise, and
  // returns them in order. ClassPath number i of the states that this excludes has the first i of
  // them so, and the next one not: these classes are disjoint, and leave nothing out.
  std::vector<EffectId> pin(std::span<const Probe> probes);

  std::optional<InodeId> entry(InodeId directory, trace::NameId name) const {
    return entry_inode(value_of({directory, name}));
  }
  std::uint64_t size(InodeId file) const;
  trace::Permissions permissions(InodeId inode) const;
  // Ignores the size.
  void read(InodeId file, std::uint64_t offset, std::span<char> out) const;
  // `block` is its first cell.
  bool mapped(CellId block) const;

 private:
  struct Hashed {
    std::uint64_t key = 0;
    std::uint64_t hash = 0;
  };

  struct Located {
    trace::Entry entry;
    CellId cell = kNone<CellId>;
  };

  std::uint64_t value_of(trace::Entry entry) const;  // see entry_value
  CellId cell_of(trace::Entry entry) const;
  Located locate(trace::Entry entry) const;
  CellId cell_of(const Probe& probe) const;
  ContentId content(CellId block, std::uint64_t offset) const;
  std::uint64_t hash_of_bytes(const Probe& probe, CellId block);
  template <typename Compute>
  std::uint64_t cached(std::uint64_t key, Compute compute);

  void pin(const Probe& probe, std::vector<EffectId>& decisions);
  void pin_block(const Probe& probe, CellId block, std::vector<EffectId>& decisions);
  // `seen` maps a value of the cell to what the probe can tell of it.
  template <typename Seen>
  void pin_cell(CellId cell, Seen seen, std::vector<EffectId>& decisions);

  StateClass* state_class_;
  const Effects* effects_;
  // Direct-mapped caches, whose size is a power of two.
  std::vector<Hashed> hashes_;
  mutable std::vector<Located> entries_;
};

}  // namespace walcrash::sim
