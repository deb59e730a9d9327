#include "walcrash/check/reads/normalize_metadata.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <vector>

#include "walcrash/base/hash.h"
#include "walcrash/check/state/range_set.h"
#include "walcrash/sim/view.h"

namespace walcrash::check {
namespace {

using sim::kBlockSize;
using tracer::Arg;

// Copying tools look for holes only if the blocks fall short of the size.
constexpr std::uint64_t kLargestDenseFile = std::uint64_t{64} << 20U;
constexpr std::uint64_t kStatBlock = 512;

struct Footprint {
  std::uint64_t size = 0;
  std::uint64_t blocks = 0;
  std::uint64_t links = 0;

  bool operator==(const Footprint&) const = default;
};

Footprint normalized(unsigned mode, Footprint real) {
  if (S_ISDIR(mode)) return {kBlockSize, kBlockSize / kStatBlock, real.links > 0 ? 1U : 0U};
  if (!S_ISREG(mode) || real.size > kLargestDenseFile) return real;
  return {real.size, whole_blocks({0, real.size}, kBlockSize).size() / kStatBlock, real.links};
}

template <typename Status, typename Mode, typename Size, typename Blocks, typename Links>
void amend(const StoppedCall& call, Mode Status::* mode, Size Status::* size,
           Blocks Status::* blocks, Links Status::* links) {
  const std::uint64_t address = call.args()[Arg::kBuffer];
  auto status = call.tracee().read_value<Status>(address);
  if (!status) return;
  const Footprint shown =
      normalized(*status.*mode, {static_cast<std::uint64_t>(*status.*size),
                                 static_cast<std::uint64_t>(*status.*blocks), *status.*links});
  *status.*size = static_cast<Size>(shown.size);
  *status.*blocks = static_cast<Blocks>(shown.blocks);
  *status.*links = static_cast<Links>(shown.links);
  call.tracee().write(address, {reinterpret_cast<const char*>(&*status), sizeof *status});
}

// A descriptor's position is that of the next entry. It is a hash of the name, as on ext4, so that
// a listing goes on in the right place after entries are removed.
constexpr std::uint64_t kEndOfListing = std::uint64_t{1} << 40U;

std::uint64_t position_of(std::string_view name) {
  if (name == "." || name == "..") return name.size();
  return 3 + (hash_bytes(name) % (kEndOfListing - 3));
}

// Empty if the directory cannot be listed.
std::vector<Listings::Entry> read_entries(const std::string& path) {
  std::vector<Listings::Entry> entries;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(path.c_str()), &::closedir);
  while (const dirent* entry = stream ? ::readdir(stream.get()) : nullptr) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    entries.push_back({position_of(name), std::string(name), entry->d_ino, entry->d_type});
  }
  std::ranges::sort(entries);
  return entries;
}

std::string encode(const Listings::Entry& entry, std::uint64_t next_position) {
  constexpr std::size_t kHeader = offsetof(dirent64, d_name);
  const std::size_t size =
      whole_blocks({0, kHeader + entry.name.size() + 1}, alignof(dirent64)).end;
  const dirent64 header{.d_ino = entry.inode,
                        .d_off = static_cast<off64_t>(next_position),
                        .d_reclen = static_cast<unsigned short>(size),
                        .d_type = entry.type};
  std::string bytes = std::string(reinterpret_cast<const char*>(&header), kHeader) + entry.name;
  bytes.resize(size);
  return bytes;
}

}  // namespace

void normalize_status(StoppedCall& call, const struct stat& status) {
  const Footprint real{static_cast<std::uint64_t>(status.st_size),
                       static_cast<std::uint64_t>(status.st_blocks), status.st_nlink};
  if (!call.args().has(Arg::kBuffer) || normalized(status.st_mode, real) == real) return;
  if (call.finish() != 0) return;
  if (call.name() == "statx") {
    amend(call, &statx::stx_mode, &statx::stx_size, &statx::stx_blocks, &statx::stx_nlink);
  } else {
    amend(call, &stat::st_mode, &stat::st_size, &stat::st_blocks, &stat::st_nlink);
  }
}

void Listings::answer(StoppedCall& call, const tracer::Descriptor& directory) {
  if (call.name() != "getdents64" || (directory.flags() & O_PATH) != 0) return;
  std::uint64_t position = directory.position();
  if (position >= kEndOfListing) return call.answer(0);
  std::vector<Entry>& entries = entries_[directory.file.id()];
  if (position == 0 || entries.empty()) entries = read_entries(directory.file.link());
  if (entries.empty()) return;
  auto next = std::ranges::lower_bound(entries, position, {}, &Entry::position);
  if (next == entries.end()) return call.answer(0);

  const auto room = static_cast<std::uint32_t>(call.args()[Arg::kLength]);
  std::string bytes;
  for (; next != entries.end(); ++next) {
    const std::uint64_t after = next + 1 != entries.end() ? next[1].position : kEndOfListing;
    const std::string encoded = encode(*next, after);
    if (bytes.size() + encoded.size() > room) break;
    bytes += encoded;
    position = after;
  }
  if (bytes.empty()) return call.answer(-EINVAL);
  if (!call.tracee().write(call.args()[Arg::kBuffer], bytes)) return call.answer(-EFAULT);
  if (position == kEndOfListing) entries_.erase(directory.file.id());
  call.seek_instead(directory, position, static_cast<std::int64_t>(bytes.size()));
}

}  // namespace walcrash::check
