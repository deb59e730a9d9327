// Turns writes, truncations and allocations into effects on sectors, blocks and sizes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "walcrash/sim/effects/reuse.h"
#include "walcrash/sim/effects/subject.h"

namespace walcrash::sim {

class FileEffects {
 public:
  // Adds the effect for the current event, and applies the rules to it.
  using Issue = std::function<EffectId(Effect effect, Subject subject)>;

  FileEffects(const model::Model& model, Effects& effects, Issue issue);

  void write(const trace::Write& write, EventId event);
  void truncate(const trace::Truncate& truncate);
  void allocate(const trace::Allocate& allocate);
  std::uint64_t size_of(InodeId file) const;
  // A successful one.
  void synced(const trace::Sync& sync);
  // `freeing` removed the file's last name.
  void release(InodeId file, EffectId freeing);

 private:
  // A block as the running program sees it.
  struct Block {
    ContentId content = kHole;
    std::optional<EventId> allocated;  // unless it was there at the start
  };

  CellId cells_of(InodeId file, std::uint64_t block);
  std::vector<CellId> blocks_with_data(InodeId file, Range range);

  EffectId set_sectors(CellId block, Range range, Effect effect);
  void expose_stale(CellId block, ContentId then);
  void set_allocation(CellId block, bool mapped);
  EffectId set_size(InodeId file, std::uint64_t size, model::Kind kind, bool coarse = false);
  void grow_through_hole(InodeId file, std::uint64_t end);
  void catch_up_size(InodeId file, std::uint64_t end);
  // Returns each wholly freed block, with its last effect.
  std::vector<std::pair<CellId, EffectId>> drop(InodeId file, Range range, model::Kind of_whole);

  Effects* effects_;
  Issue issue_;
  bool stale_bytes_;
  bool lazy_allocation_;
  bool lagging_size_;
  // With "lagging-size": how much of a file that writes have grown was resized or synced.
  std::unordered_map<InodeId, std::uint64_t> settled_sizes_;
  std::vector<bool> ends_file_;  // by event; see writes_that_end_files
  std::optional<BlockReuse> reuse_;
  std::unordered_map<CellId, Block> blocks_;  // by first cell
};

}  // namespace walcrash::sim
