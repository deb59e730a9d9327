#include "walcrash/wal/log/prepared.h"

#include <fcntl.h>

namespace walcrash::wal {
namespace {

constexpr const char* kTableLock = "the prepared transactions";
// More than any state file has, so that one read shows where the file ends.
constexpr std::size_t kReadSize = 2 * kMaxRecordSize;

}  // namespace

void PreparedTable::load(const std::set<std::uint32_t>& finished) {
  for (const std::string& name : io_->list(kStateDirectory)) {
    const std::string path = fmt::format("{}/{}", kStateDirectory, name);
    if (name.ends_with(kTemporarySuffix)) io_->unlink(path);
    const std::optional<std::uint32_t> id = state_id(name);
    if (!id) continue;
    std::optional<std::string> state = "";
    if (!finished.contains(*id)) {
      state = decode_state(*id, io_->open(path, O_RDONLY).read(0, kReadSize));
    }
    if (!state) throw Failure(fmt::format("the state file {} is damaged", path));
    entries_.emplace(*id, Prepared{.state = *std::move(state), .in_file = true});
  }
}

void PreparedTable::prepare(const Record& record, Position position) {
  const Scheduler::Lock lock(io_->scheduler(), kTableLock);
  if (entries_.contains(record.id) && !io_->planted(Bug::kPrepareTwice)) return;
  const auto added = entries_.emplace(record.id, Prepared{record.body, position});
  // The record stands in for the file's name until a checkpoint syncs the directory.
  if (io_->strategy().twophase == TwoPhase::kAtPrepare) write_file(record.id, added->second);
}

void PreparedTable::finish(std::uint32_t id) {
  const Scheduler::Lock lock(io_->scheduler(), kTableLock);
  const auto found = entries_.lower_bound(id);
  if (found == entries_.end() || found->first != id) return;
  if (found->second.in_file) io_->unlink(state_path(id));
  entries_.erase(id);
}

void PreparedTable::checkpoint(Position redo) {
  {
    const Scheduler::Lock lock(io_->scheduler(), kTableLock);
    for (auto& [id, prepared] : entries_) {
      if (!prepared.in_file && prepared.position < redo) write_file(id, prepared);
    }
  }
  if (!io_->planted(Bug::kNoStateDirectorySync)) io_->fsync_directory(kStateDirectory);
}

void PreparedTable::write_file(std::uint32_t id, Prepared& prepared) {
  during("while writing a state file", [&] {
    const std::string path = state_path(id);
    const bool in_place = io_->strategy().twophase_file == TwoPhaseFile::kInPlace;
    const std::string first_name = in_place ? path : path + std::string(kTemporarySuffix);
    File file = io_->open(first_name, O_WRONLY | O_CREAT | O_TRUNC);
    file.write(0, encode_state(id, prepared.state));
    if (!io_->planted(Bug::kNoStateFileSync)) file.fsync();
    if (!in_place) io_->rename(first_name, path);
  });
  prepared.in_file = true;
}

}  // namespace walcrash::wal
