// A trace under a model: its effects, what each needs, when each is forced, and where to crash.
//
// Here every effect changes one cell. An atomic change of several cells is a ring of effects that
// need each other, so they are kept or lost together.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "walcrash/model/model.h"
#include "walcrash/sim/effects/catalog.h"
#include "walcrash/sim/effects/contents.h"

namespace walcrash::sim {

using trace::EventId;

enum class EffectId : std::uint32_t {};
enum class CellId : std::uint32_t {};
enum class EdgeId : std::uint32_t {};

template <typename Id>
constexpr Id kNone{std::numeric_limits<std::uint32_t>::max()};

// Counts the barriers that force something, in the order in which they return.
using Moment = std::uint32_t;
constexpr Moment kNever = std::numeric_limits<Moment>::max();

struct Cell {
  // A block's cells are consecutive: its allocation, its reuse, then its sectors.
  enum class Kind : std::uint8_t {
    kAllocation,   // index: the block; value: 1 if it is mapped
    kReuse,        // index: the block; value: the ContentId that a new owner wrote there, or kHole
    kSector,       // index: the sector; value: the ContentId of its block
    kSize,         // value: bytes
    kPermissions,  // value: an index into Effects::permissions
    kEntry,        // inode: the directory; index: the NameId; value: see entry_value
  };

  Kind kind = Kind::kSector;
  InodeId inode{};
  std::uint64_t index = 0;
  std::uint64_t start = 0;  // its value while no effect is kept
  EffectId last = kNone<EffectId>;
  std::uint32_t history = 0;  // where its effects begin in Effects::histories
};

// The root is in no directory, so it can stand for "no such name".
constexpr std::uint64_t entry_value(std::optional<InodeId> inode) {
  return index_of(inode.value_or(trace::Roots::kFirst));
}

constexpr std::optional<InodeId> entry_inode(std::uint64_t value) {
  if (value == 0) return std::nullopt;
  return id_at<InodeId>(value);
}

struct Effect {
  enum class Role : std::uint8_t {
    kChange,
    kAfterStale,  // without it, the sector shows stale bytes
    kReuse,       // a new owner's bytes come or go; `event` is the call that freed the block
    kJoin,        // changes no cell: many effects need many others through it
  };

  std::uint64_t value = 0;
  CellId cell = kNone<CellId>;
  EffectId previous = kNone<EffectId>;  // on the same cell
  EventId event{};
  Moment forced = kNever;
  EdgeId needs = kNone<EdgeId>;       // the head of a list through Edge::next_need
  EdgeId dependents = kNone<EdgeId>;  // the head of a list through Edge::next_dependent
  model::Kind kind = model::Kind::kOverwrite;
  Role role = Role::kChange;
  bool abandoned = false;  // by a failed sync
  bool coarse = false;     // too many versions came just before it to list them all
};

struct Edge {
  EffectId dependent{};
  EffectId needed{};
  EdgeId next_need{};
  EdgeId next_dependent{};
};

struct CrashPoint {
  std::uint32_t events = 0;    // how many have happened
  std::uint32_t issued = 0;    // how many effects
  Moment moment = 0;           // how many barriers have returned
  std::uint32_t promises = 0;  // how many marks and exits
  std::uint32_t marks = 0;
  // With no new effect and no new promise, it has only states that the point before it has.
  bool implied = false;

  bool exited() const { return promises > marks; }
};

// An fsync that the trace does not have, made once `events` events have happened.
struct AddedSync {
  std::uint32_t events = 0;
  InodeId inode{};

  auto operator<=>(const AddedSync&) const = default;
};

// How to read the trace.
struct Variant {
  std::uint32_t sector = kBlockSize;  // a power of two, at most kBlockSize
  std::vector<AddedSync> added;
  std::vector<EventId> dropped;  // syncs
};

struct Effects {
  struct InodeCells {
    CellId size = kNone<CellId>;
    CellId permissions = kNone<CellId>;
    std::map<std::uint64_t, CellId> blocks;  // the first cell of each
    std::map<trace::NameId, CellId> entries;
  };

  Effects(CatalogPtr of, Variant read_as);

  const trace::Trace& trace() const { return *catalog->trace; }
  // Oldest first.
  std::span<const EffectId> history(CellId cell, const CrashPoint& point) const;
  // Once `events` events have happened, and before any sync that was added there.
  CrashPoint point_after(std::size_t events) const;
  // The bytes of a sector's cell, or of its block for the block's other cells.
  Range bytes_of(const Cell& cell) const;
  CellId sector_cell(CellId block, std::uint64_t offset) const;

  EffectId add(Effect effect);
  void require(EffectId dependent, EffectId needed);

  CatalogPtr catalog;
  Variant variant;
  Contents contents;
  std::vector<trace::Permissions> permissions;
  Table<InodeId, InodeCells> inodes;
  Table<CellId, Cell> cells;
  Table<EffectId, Effect> effects;  // in the order of issue
  Table<EdgeId, Edge> edges;
  std::vector<EffectId> histories;
  std::vector<CrashPoint> boundaries;  // before each event, and at the end
  std::vector<CrashPoint> points;      // every crash state is a state of one of these
  std::vector<std::uint32_t> settled;  // by moment: all effects below this one are forced
  std::vector<std::string> limits;     // why these are not all the states
};

using EffectsPtr = std::shared_ptr<const Effects>;

constexpr CellId reuse_cell(CellId block) {
  return id_at<CellId>(index_of(block) + 1);
}

EffectsPtr derive_effects(const CatalogPtr& catalog, const model::Model& model,
                          const Variant& variant);

// The rule that brings the hazard, or null.
const model::Rule* hazard_rule(const model::Model& model, model::Hazard hazard);

}  // namespace walcrash::sim
