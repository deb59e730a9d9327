// What each call does to the cells, spelt out one cell at a time.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "oracle/state.h"
#include "walcrash/model/model.h"
#include "walcrash/trace/trace.h"

namespace walcrash::oracle {

constexpr std::uint64_t kBlock = 4096;

struct Cell {
  enum class Type : std::uint8_t { kSector, kAllocation, kSize, kMode, kEntry };

  Type type = Type::kSector;
  trace::InodeId inode{};   // of an entry, its directory
  std::uint64_t place = 0;  // the offset of a sector or a block; the NameId of an entry

  auto operator<=>(const Cell&) const = default;
};

struct Change {
  std::size_t event = 0;
  model::Kind kind{};
  Cell cell;

  // The cell's new value, by its type.
  std::string bytes;
  bool mapped = false;
  std::uint64_t size = 0;
  trace::Permissions permissions;
  std::optional<trace::InodeId> child;

  std::set<trace::InodeId> on;         // the inodes that it is "on", for the scope "file"
  std::optional<std::uint64_t> block;  // the offset of the block that it belongs to
  std::optional<std::size_t> maker;    // the change that made the name that it removes or replaces
};

// While the change `freeing` is lost, a block may show what `event` wrote to a newly allocated one.
struct Reuse {
  std::size_t freeing = 0;
  trace::InodeId file{};
  std::uint64_t block = 0;
  std::size_t event = 0;
  std::string bytes;
};

// Both in the order of issue.
struct Changes {
  std::vector<Change> all;
  std::vector<Reuse> reuses;
};

inline bool share_filesystem(const trace::Trace& trace, trace::InodeId a, trace::InodeId b) {
  return trace.roots.holding(a) == trace.roots.holding(b);
}

bool has_hazard(const model::Model& model, model::Hazard hazard);

Changes changes_of(const trace::Trace& trace, const model::Model& model, std::uint32_t sector);

}  // namespace walcrash::oracle
