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

  bool operator==(const Footprint&) const = default;
};

Footprint normalized(unsigned mode, Footprint real) {
  if (S_ISDIR(mode)) return {kBlockSize, kBlockSize / kStatBlock};
  if (!S_ISREG(mode) || real.size > kLargestDenseFile) return real;
  return {real.size, whole_blocks({0, real.size}, kBlockSize).size() / kStatBlock};
}

template <typename Status, typename Mode, typename Size, typename Blocks>
void amend(const StoppedCall& call, Mode Status::* mode, Size Status::* size,
           Blocks Status::* blocks) {
  const std::uint64_t address = call.args()[Arg::kBuffer];
  auto status = call.tracee().read_value<Status>(address);
  if (!status) return;
  const Footprint shown = normalized(*status.*mode, {static_cast<std::uint64_t>(*status.*size),
                                                     static_cast<std::uint64_t>(*status.*blocks)});
  *status.*size = static_cast<Size>(shown.size);
  *status.*blocks = static_cast<Blocks>(shown.blocks);
  call.tracee().write(address, {reinterpret_cast<const char*>(&*status), sizeof *status});
}

// A descriptor's position is that of the next entry. It is a hash of the name, as on ext4, so that
// a listing goes on in the right place after entries are removed.
constexpr std::uint64_t kEndOfListing = std::uint64_t{1} << 40U;

struct Listed {
  std::uint64_t position = 0;
  std::string name;
  std::uint64_t inode = 0;
  unsigned char type = 0;

  auto operator<=>(const Listed&) const = default;
};

std::uint64_t position_of(std::string_view name) {
  if (name == "." || name == "..") return name.size();
  return 3 + (hash_bytes(name) % (kEndOfListing - 3));
}

std::optional<std::vector<Listed>> list_from(const std::string& path, std::uint64_t position) {
  std::vector<Listed> entries;
  if (position >= kEndOfListing) return entries;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(path.c_str()), &::closedir);
  if (!stream) return std::nullopt;
  while (const dirent* entry = ::readdir(stream.get())) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (const std::uint64_t at = position_of(name); at >= position) {
      entries.push_back({at, std::string(name), entry->d_ino, entry->d_type});
    }
  }
  std::ranges::sort(entries);
  return entries;
}

std::string encode(const Listed& entry, std::uint64_t next_position) {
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
                       static_cast<std::uint64_t>(status.st_blocks)};
  if (!call.args().has(Arg::kBuffer) || normalized(status.st_mode, real) == real) return;
  if (call.finish() != 0) return;
  if (call.name() == "statx") {
    amend(call, &statx::stx_mode, &statx::stx_size, &statx::stx_blocks);
  } else {
    amend(call, &stat::st_mode, &stat::st_size, &stat::st_blocks);
  }
}

void normalize_listing(StoppedCall& call) {
  const int fd = call.args().integer(Arg::kFd);
  const auto file = call.tracee().open_file(fd);
  if (call.name() != "getdents64" || !file || (file->flags & O_PATH) != 0) return;
  const auto entries = list_from(call.tracee().fd_link(fd), file->position);
  if (!entries) return;
  if (entries->empty()) return call.answer(0);

  const auto room = static_cast<std::uint32_t>(call.args()[Arg::kLength]);
  std::string bytes;
  std::uint64_t position = 0;
  for (std::size_t i = 0; i < entries->size(); ++i) {
    const std::uint64_t next = i + 1 < entries->size() ? (*entries)[i + 1].position : kEndOfListing;
    const std::string encoded = encode((*entries)[i], next);
    if (bytes.size() + encoded.size() > room) break;
    bytes += encoded;
    position = next;
  }
  if (bytes.empty()) return call.answer(-EINVAL);
  if (!call.tracee().write(call.args()[Arg::kBuffer], bytes)) return call.answer(-EFAULT);
  call.seek_instead(position, static_cast<std::int64_t>(bytes.size()));
}

}  // namespace walcrash::check
