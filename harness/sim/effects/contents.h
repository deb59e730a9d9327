// Every version of every block that a trace writes, each as a layer on the version before.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "walcrash/base/id.h"
#include "walcrash/sim/view.h"
#include "walcrash/trace/trace.h"

namespace walcrash::sim {

enum class ContentId : std::uint32_t {};

constexpr ContentId kHole{0};   // zeros, and no block on disk
constexpr ContentId kStart{1};  // what the starting directory has at this place
constexpr ContentId kStale{2};  // what the disk held before

constexpr char kStaleByte = '\xdb';

constexpr Range block_range(std::uint64_t block) {
  return {block * kBlockSize, (block + 1) * kBlockSize};
}

// The numbers of the blocks that a range of bytes touches.
inline Range blocks_of(Range bytes) {
  if (bytes.empty()) return {0, 0};
  return {bytes.begin / kBlockSize, ((bytes.end - 1) / kBlockSize) + 1};
}

// The extents of a starting file that overlap `range`.
std::span<const trace::Extent> extents_in(const trace::Inode& file, Range range);

// In every function, `range` and `offset` count from the start of `file`, and stay in one block.
class Contents {
 public:
  explicit Contents(const trace::Trace& trace);

  ContentId write(ContentId base, InodeId file, std::uint64_t offset, trace::Blob data);
  ContentId zero(ContentId base, InodeId file, Range range);

  // kStart alone may be read across blocks.
  void read(ContentId content, InodeId file, std::uint64_t offset, std::span<char> out) const;
  std::uint64_t hash(ContentId content, InodeId file, Range range) const;

 private:
  enum class Source : std::uint8_t { kPayload, kZeros, kFlat };

  struct Layer {
    std::uint64_t from = 0;  // where its bytes are in the source
    ContentId base{};
    std::uint16_t begin = 0;  // in the block
    std::uint16_t end = 0;
    std::uint8_t depth = 0;
    Source source = Source::kZeros;
  };

  ContentId add(ContentId base, InodeId file, Range range, Source source, std::uint64_t from);
  void read_start(InodeId file, std::uint64_t offset, std::span<char> out) const;

  const trace::Trace* trace_;
  Table<ContentId, Layer> layers_;
  std::string flat_;  // whole blocks, where a stack of layers grew too deep to read quickly
};

}  // namespace walcrash::sim
