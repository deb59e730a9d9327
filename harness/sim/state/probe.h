// One thing that a checker learnt from a crash state. It means the same under every model and tear
// unit, so answers that are remembered by probes serve them all.
#pragma once

#include <cstdint>

#include "walcrash/base/hash.h"
#include "walcrash/sim/view.h"

namespace walcrash::sim {

struct Probe {
  enum class Kind : std::uint8_t {
    kEntry,        // which inode the name `a` has in the directory
    kIsName,       // whether the name `a` in the directory is inode `b`
    kSize,         // the size, clamped to the range from `a` to `b`
    kBytes,        // the bytes from `a` to `b`, which are in one block
    kMapped,       // whether the block from `a` to `b` is on disk, or a hole
    kPermissions,  // the mode and the owner
    kMarks,        // how many marks there are
    kExited,       // whether the workload had exited
    kNothing,
  };

  Kind kind = Kind::kNothing;
  InodeId inode{};
  std::uint64_t a = 0;
  std::uint64_t b = 0;

  std::uint64_t hash() const {
    const std::uint64_t head = (std::uint64_t{index_of(inode)} << 8U) | static_cast<unsigned>(kind);
    return hash_mix(hash_mix(head, a), b);
  }
  bool operator==(const Probe&) const = default;
};

}  // namespace walcrash::sim
