// One file of the fake filesystem: its changes, laid over its content in a crash state.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "walcrash/sim/view.h"

namespace walcrash::sim {

bool all_zeros(std::string_view bytes);

// It asks the crash state only for what no change hides, so nothing else is noted as read.
class FakeFile {
 public:
  // Without a `base` the file starts empty.
  FakeFile(View* base, InodeId inode);

  std::uint64_t size();
  std::size_t read(std::uint64_t offset, std::span<char> out);

  void write(std::uint64_t offset, std::string_view data);
  void grow(std::uint64_t size);
  void truncate(std::uint64_t size);

 private:
  struct Piece {
    std::uint64_t size = 0;
    std::string bytes;  // at least so many; but empty for zeros, of which a log writes megabytes

    Piece part(std::uint64_t from, std::uint64_t length) const {
      return {length, bytes.empty() ? "" : bytes.substr(from, length)};
    }
  };

  std::uint64_t read_base(Range range, std::span<char> out);

  View* base_;
  InodeId inode_;
  std::uint64_t base_end_;                 // a truncation hides the base from here on
  std::uint64_t least_size_ = 0;           // the size, unless the base is longer
  std::map<std::uint64_t, Piece> pieces_;  // by offset; disjoint
};

}  // namespace walcrash::sim
