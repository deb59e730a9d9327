#include "walcrash/sim/effects/contents.h"

#include <algorithm>
#include <array>

#include "walcrash/base/hash.h"

namespace walcrash::sim {
namespace {

constexpr std::uint8_t kMaxDepth = 64;

}  // namespace

std::span<const trace::Extent> extents_in(const trace::Inode& file, Range range) {
  const auto first = std::ranges::partition_point(file.extents, [&](const trace::Extent& extent) {
    return extent.offset + extent.data.size <= range.begin;
  });
  const auto last =
      std::partition_point(first, file.extents.end(),
                           [&](const trace::Extent& extent) { return extent.offset < range.end; });
  return {first, last};
}

Contents::Contents(const trace::Trace& trace) : trace_(&trace), layers_(index_of(kStale) + 1) {}

ContentId Contents::write(ContentId base, InodeId file, std::uint64_t offset, trace::Blob data) {
  return add(base, file, {offset, offset + data.size}, Source::kPayload, data.offset);
}

ContentId Contents::zero(ContentId base, InodeId file, Range range) {
  return add(base, file, range, Source::kZeros, 0);
}

ContentId Contents::add(ContentId base, InodeId file, Range range, Source source,
                        std::uint64_t from) {
  const std::uint64_t block_start = range.begin - (range.begin % kBlockSize);
  Layer layer{.from = from,
              .base = range.size() == kBlockSize ? kHole : base,
              .begin = static_cast<std::uint16_t>(range.begin - block_start),
              .end = static_cast<std::uint16_t>(range.end - block_start),
              .source = source};
  const auto hides = [&](const Layer& below) {
    return layer.begin <= below.begin && below.end <= layer.end;
  };
  while (layer.base > kStale && hides(layers_[layer.base])) layer.base = layers_[layer.base].base;
  layer.depth = layers_[layer.base].depth + 1;
  const ContentId content = layers_.add(layer);
  if (layer.depth < kMaxDepth) return content;

  std::array<char, kBlockSize> bytes{};
  read(content, file, block_start, bytes);
  layers_[content] = {.from = flat_.size(), .end = kBlockSize, .source = Source::kFlat};
  flat_.append(bytes.data(), bytes.size());
  return content;
}

void Contents::read(ContentId content, InodeId file, std::uint64_t offset,
                    std::span<char> out) const {
  if (content == kStart) {
    read_start(file, offset, out);
    return;
  }
  if (content <= kStale) {
    std::ranges::fill(out, content == kStale ? kStaleByte : '\0');
    return;
  }
  const Layer& layer = layers_[content];
  const Range wanted{offset % kBlockSize, (offset % kBlockSize) + out.size()};
  const Range shared = wanted.within({layer.begin, layer.end});
  if (shared != wanted) read(layer.base, file, offset, out);
  if (shared.empty()) return;
  const std::span<char> part = out.subspan(shared.begin - wanted.begin, shared.size());
  const std::uint64_t from = layer.from + shared.begin - layer.begin;
  switch (layer.source) {
    case Source::kPayload: trace_->payloads->read({from, part.size()}, part); break;
    case Source::kZeros: std::ranges::fill(part, '\0'); break;
    case Source::kFlat: flat_.copy(part.data(), part.size(), from); break;
  }
}

std::uint64_t Contents::hash(ContentId content, InodeId file, Range range) const {
  std::array<char, kBlockSize> buffer;  // NOLINT(*-member-init): `read` fills what is used
  const std::span<char> bytes(buffer.data(), range.size());
  read(content, file, range.begin, bytes);
  return hash_bytes({bytes.data(), bytes.size()});
}

void Contents::read_start(InodeId file, std::uint64_t offset, std::span<char> out) const {
  std::ranges::fill(out, '\0');
  const Range wanted{offset, offset + out.size()};
  for (const auto& [begin, data] : extents_in(trace_->inodes[file], wanted)) {
    const Range shared = wanted.within({begin, begin + data.size});
    trace_->payloads->read(data.part(shared.begin - begin, shared.size()),
                           out.subspan(shared.begin - offset, shared.size()));
  }
}

}  // namespace walcrash::sim
