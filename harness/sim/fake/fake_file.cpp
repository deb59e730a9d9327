#include "walcrash/sim/fake/fake_file.h"

#include <algorithm>
#include <cstring>

#include "walcrash/trace/stretches.h"

namespace walcrash::sim {

bool all_zeros(std::string_view bytes) {
  return bytes.empty() ||
         (bytes.front() == '\0' && bytes.substr(1) == bytes.substr(0, bytes.size() - 1));
}

FakeFile::FakeFile(View* base, InodeId inode)
    : base_(base), inode_(inode), base_end_(base != nullptr ? Range::kNoEnd : 0) {}

std::uint64_t FakeFile::size() {
  // After a truncation the size no longer depends on the base.
  return base_end_ == Range::kNoEnd ? std::max(least_size_, base_->size(inode_)) : least_size_;
}

std::size_t FakeFile::read(std::uint64_t offset, std::span<char> out) {
  const Range wanted{offset, offset + out.size()};
  const auto part = [&](Range range) { return out.subspan(range.begin - offset, range.size()); };
  std::uint64_t end = std::clamp(least_size_, wanted.begin, wanted.end);
  std::uint64_t done = offset;

  auto piece = pieces_.upper_bound(offset);
  if (piece != pieces_.begin()) --piece;
  for (; piece != pieces_.end() && piece->first < wanted.end; ++piece) {
    const auto& [begin, content] = *piece;
    const Range shared = wanted.within({begin, begin + content.size});
    if (shared.empty()) continue;
    read_base({done, shared.begin}, part({done, shared.begin}));
    if (content.bytes.empty()) {
      std::memset(part(shared).data(), 0, shared.size());
    } else {
      content.bytes.copy(part(shared).data(), shared.size(), shared.begin - begin);
    }
    done = shared.end;
  }
  const std::uint64_t tail = read_base({done, wanted.end}, part({done, wanted.end}));
  if (tail > 0) end = std::max(end, done + tail);
  return end - offset;
}

// Fills all of `out`, and returns how much of it the base had.
std::uint64_t FakeFile::read_base(Range range, std::span<char> out) {
  if (range.empty()) return 0;
  const Range shown = range.within({0, base_end_});
  const std::size_t got =
      shown.empty() ? 0 : base_->read(inode_, shown.begin, out.first(shown.size()));
  std::memset(out.data() + got, 0, out.size() - got);
  return got;
}

void FakeFile::write(std::uint64_t offset, std::string_view data) {
  if (data.empty()) return;
  trace::punch(pieces_, {offset, offset + data.size()});
  grow(offset + data.size());
  const bool zeros = all_zeros(data);
  const auto next = pieces_.lower_bound(offset);
  if (zeros && next != pieces_.begin()) {
    auto& [begin, before] = *std::prev(next);
    if (before.bytes.empty() && begin + before.size == offset) {
      before.size += data.size();
      return;
    }
  }
  pieces_.emplace_hint(next, offset, Piece{data.size(), std::string(zeros ? "" : data)});
}

void FakeFile::grow(std::uint64_t size) {
  least_size_ = std::max(least_size_, size);
}

void FakeFile::truncate(std::uint64_t size) {
  trace::punch(pieces_, {.begin = size});
  base_end_ = std::min(base_end_, size);
  least_size_ = size;
}

}  // namespace walcrash::sim
