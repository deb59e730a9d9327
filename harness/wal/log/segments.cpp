#include "walcrash/wal/log/segments.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <deque>

namespace walcrash::wal {
namespace {

constexpr std::array<char, kPageSize> kZeroPage{};
constexpr std::size_t kPiecesPerCall = 32;  // PostgreSQL's PG_IOV_MAX

std::string_view zeros(std::uint64_t most) {
  return {kZeroPage.data(), std::min(most, kPageSize)};
}

void fill_vectored(File& file, std::uint64_t size) {
  for (std::uint64_t offset = 0; offset < size; offset += kPiecesPerCall * kPageSize) {
    std::array<std::string_view, kPiecesPerCall> pieces;
    std::size_t count = 0;
    for (std::uint64_t at = offset; at < size && count < pieces.size(); at += kPageSize) {
      pieces.at(count++) = zeros(size - at);
    }
    file.write(offset, std::span(pieces).first(count));
  }
}

int write_flags(Sync sync) {
  if (sync == Sync::kOpenDatasync) return O_WRONLY | O_DSYNC;
  return sync == Sync::kOpenSync ? O_WRONLY | O_SYNC : O_WRONLY;
}

void create(Io& io, const std::string& path) {
  const std::string temporary = fmt::format("{}/new{}", kSegmentDirectory, kTemporarySuffix);
  File file = io.open(temporary, O_WRONLY | O_CREAT | O_TRUNC);
  try {
    fill(file, io.strategy().init, io.strategy().segment_bytes());
    // As PostgreSQL does: once after the fill, and once on each side of the rename.
    if (io.strategy().init_sync) {
      file.fsync();
      io.fsync(temporary);
    }
  } catch (const Failure& failure) {
    // The other actor's failure has its phase already, and ends everything at once.
    if (failure.phase.empty()) io.discard(temporary);
    throw;
  }
  io.rename(temporary, path);
  if (io.strategy().init_sync) io.fsync(path);
  if (!io.planted(Bug::kNoCreationDirectorySync)) io.fsync_directory(kSegmentDirectory);
}

struct Move {
  std::string from;
  std::string to;  // empty to remove it
};

void carry_out(Io& io, const Move& move) {
  if (move.to.empty()) return io.unlink(move.from);
  if (io.planted(Bug::kRecycleByLink)) {
    io.link(move.from, move.to);
    io.unlink(move.from);
  } else {
    io.rename(move.from, move.to);
  }
  io.scheduler().note_rename();
}

// The new names stay locked until they are durable: against a writer that would create them, and
// with fence=wait against one that would open them.
void recycle_batch(Io& io, std::uint64_t first, std::uint64_t end, std::uint64_t first_needed) {
  const Recycle how = io.strategy().recycle;
  std::deque<Scheduler::Lock> locks;
  std::vector<Move> moves;
  for (std::uint64_t segment = first; segment < end; ++segment) {
    // After a crash, the control file may name segments that were recycled already.
    if (!io.exists(segment_path(segment))) continue;
    Move& move = moves.emplace_back(Move{.from = segment_path(segment)});
    const std::uint64_t target = segment + recycling_distance(io.strategy());
    if (how == Recycle::kOff || target < first_needed) continue;
    locks.emplace_back(io.scheduler(), segment_path(target));
    if (!io.exists(segment_path(target))) move.to = segment_path(target);
  }
  if (moves.empty()) return;

  for (const Move& move : moves) {
    if (how != Recycle::kLean && !move.to.empty()) io.fsync(move.from);
  }
  for (const Move& move : moves) carry_out(io, move);
  for (const Move& move : moves) {
    if (how != Recycle::kLean && !move.to.empty()) io.fsync(move.to);
  }
  if (!io.planted(Bug::kNoRecycleDirectorySync)) io.fsync_directory(kSegmentDirectory);
}

}  // namespace

void fill(File& file, Init init, std::uint64_t size) {
  switch (init) {
    case Init::kPwritev: return fill_vectored(file, size);
    case Init::kWrite:
      for (std::uint64_t at = 0; at < size; at += kPageSize) file.write(at, zeros(size - at));
      return;
    case Init::kFallocate: return file.allocate(size);
    case Init::kSparse: return file.write(size - 1, zeros(1));
    case Init::kAppend: return;
  }
}

File open_segment(Io& io, std::uint64_t segment) {
  const std::string path = segment_path(segment);
  const int flags = write_flags(io.strategy().sync);
  if (io.strategy().fence != Fence::kWait) {
    if (std::optional<File> file = io.try_open(path, flags)) {
      if (io.strategy().fence == Fence::kWriterSync) io.fsync_directory(kSegmentDirectory);
      return *std::move(file);
    }
  }
  const Scheduler::Lock lock(io.scheduler(), path);
  if (!io.exists(path)) during("while creating a segment", [&] { create(io, path); });
  return io.open(path, flags);
}

std::uint64_t recycling_distance(const Strategy& strategy) {
  return strategy.segments + 1;
}

void recycle(Io& io, std::uint64_t first, std::uint64_t end) {
  const Recycle how = io.strategy().recycle;
  if (how == Recycle::kBatched || how == Recycle::kLean) return recycle_batch(io, first, end, end);
  for (std::uint64_t segment = first; segment < end; ++segment) {
    recycle_batch(io, segment, segment + 1, end);
  }
}

}  // namespace walcrash::wal
