#include "oracle/reader.h"

#include <algorithm>
#include <array>

#include "walcrash/base/hash.h"

namespace walcrash::oracle {
namespace {

using trace::FileType;
using trace::InodeId;
using trace::Range;

// The calls of sim::View that a checker makes, answered from a plain state.
struct PlainView {
  const trace::Trace& recorded;
  const State& state;

  const trace::Trace& trace() const { return recorded; }
  const std::vector<std::string>& marks() const { return state.marks; }
  bool exited() const { return state.exited; }
  trace::Permissions permissions(InodeId inode) const { return state.nodes.at(inode).permissions; }
  const auto& list(InodeId directory) const { return state.nodes.at(directory).entries; }
  std::uint64_t size(InodeId file) const { return state.nodes.at(file).bytes.size(); }
  std::uint64_t available(InodeId file, Range range) const {
    return range.within({0, size(file)}).size();
  }

  std::optional<InodeId> lookup(InodeId directory, const std::string& name) const {
    if (!list(directory).contains(name)) return std::nullopt;
    return list(directory).at(name);
  }

  std::size_t read(InodeId file, std::uint64_t offset, std::span<char> out) const {
    const std::string& bytes = state.nodes.at(file).bytes;
    return offset < bytes.size() ? bytes.copy(out.data(), out.size(), offset) : 0;
  }

  std::uint32_t link_count(InodeId inode) const {
    if (recorded.inodes[inode].type == FileType::kDirectory) return 1;
    std::uint32_t count = 0;
    for (const auto& [parent, node] : state.nodes) {
      for (const auto& [name, child] : node.entries) {
        if (child == inode) ++count;
      }
    }
    return count;
  }

  void touch(InodeId /*file*/, Range /*range*/) const {}
  void touch_everything() const {}
  const PlainView& unnoted() const { return *this; }
};

template <typename View>
class Walk {
 public:
  Walk(const Reader& reader, View& view) : reader_(reader), view_(view), seen_(reader.seed) {}

  std::uint64_t run() {
    for (unsigned step = 0; step < reader_.steps; ++step) {
      // Mostly what it found last, as a program does.
      const InodeId inode = below(2) == 0 ? known_.back() : known_[below(known_.size())];
      const FileType type = view_.trace().inodes[inode].type;
      if (below(6) == 0 || type == FileType::kSymlink) {
        read_anything(inode);
      } else if (type == FileType::kDirectory) {
        read_directory(inode);
      } else {
        read_file(inode);
      }
    }
    return seen_;
  }

 private:
  void see(std::uint64_t value) { seen_ = hash_mix(seen_, value); }

  std::size_t below(std::size_t count) {
    see(0);
    return seen_ % count;
  }

  void found(InodeId inode) {
    see(index_of(inode));
    known_.push_back(inode);
  }

  void read_anything(InodeId inode) {
    const std::size_t choice = below(reader_.reads_promises ? 9 : 4);
    if (choice < 2) {
      const trace::Permissions permissions = view_.permissions(inode);
      see(hash_mix(permissions.mode, permissions.user));
    } else if (choice < 4) {
      see(view_.link_count(inode));
    } else if (choice < 7) {
      for (const std::string& mark : view_.marks()) see(hash_bytes(mark));
    } else if (choice < 8) {
      see(view_.exited() ? 1 : 0);
    } else {
      view_.touch_everything();
      see(view_.unnoted().list(*(view_.trace().roots.end() - 1)).size() +
          view_.unnoted().marks().size());
    }
  }

  void read_directory(InodeId directory) {
    if (below(3) == 0) {
      for (const auto& [name, child] : view_.list(directory)) {
        see(hash_bytes(name));
        found(child);
      }
    } else if (const auto child = view_.lookup(directory, std::string(1, "abcde"[below(5)]))) {
      found(*child);
    }
  }

  void read_file(InodeId file) {
    constexpr std::array<std::uint64_t, 9> kOffsets{0, 0, 0, 5, 505, 1024, 4090, 4096, 8190};
    constexpr std::array<std::uint64_t, 7> kLengths{0, 1, 10, 512, 700, 4096, 14000};
    const std::uint64_t offset = kOffsets.at(below(kOffsets.size()));
    std::string bytes(kLengths.at(below(kLengths.size())), '?');
    const Range range{offset, offset + bytes.size()};
    switch (below(6)) {
      case 0: see(view_.size(file)); return;
      case 1: see(view_.available(file, range)); return;
      case 2:
        view_.touch(file, range);
        bytes.resize(view_.unnoted().read(file, offset, bytes));
        break;
      default: bytes.resize(view_.read(file, offset, bytes));
    }
    see(hash_bytes(bytes));
  }

  const Reader& reader_;
  View& view_;
  std::uint64_t seen_;
  std::vector<InodeId> known_{view_.trace().roots.begin(), view_.trace().roots.end()};
};

}  // namespace

std::uint64_t Reader::read(sim::View& view) const {
  if (reads_everything) return fingerprint(read_state(view));
  return Walk(*this, view).run();
}

std::uint64_t Reader::read(const trace::Trace& trace, const State& state) const {
  if (reads_everything) return fingerprint(state);
  const PlainView view{trace, state};
  return Walk(*this, view).run();
}

}  // namespace walcrash::oracle
