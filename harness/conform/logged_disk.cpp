#include "walcrash/conform/logged_disk.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "walcrash/base/error.h"
#include "walcrash/litmus/listing.h"

namespace walcrash::conform {
namespace {

constexpr std::size_t kMaxRecords = 2 * LoggedDisk::kBlocks;

// Workloads write letters and zeros, which no block of metadata consists of.
bool is_file_data(std::span<const char> bytes) {
  const auto is_letter = [](char byte) { return byte >= 'A' && byte <= 'Z'; };
  return std::ranges::all_of(bytes, [&](char byte) { return byte == '\0' || is_letter(byte); }) &&
         std::ranges::any_of(bytes, is_letter);
}

}  // namespace

struct LoggedDisk::Shared {
  std::atomic<std::size_t> length;
  std::atomic<std::uint32_t> moment;
  std::atomic<Hold> holding;
  std::atomic<bool> overflowed;
  std::array<std::uint32_t, kBlocks> newest;  // one more than the record that a block shows, or 0
  std::array<Record, kMaxRecords> records;
  std::array<std::array<char, kBlockSize>, kMaxRecords> bytes;
};

// Fresh pages are zeros, which is the starting value of every member; only those used cost memory.
LoggedDisk::LoggedDisk()
    : shared_(static_cast<Shared*>(::mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE,
                                          MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (shared_ == MAP_FAILED) fail_errno("cannot reserve memory for the logged disk");
}

LoggedDisk::~LoggedDisk() {
  ::munmap(shared_, sizeof(Shared));
}

void LoggedDisk::read(std::size_t block, std::span<char, kBlockSize> out) const {
  if (const std::uint32_t newest = shared_->newest[block]; newest != 0) {
    std::ranges::copy(shared_->bytes[newest - 1], out.begin());
  } else {
    std::ranges::fill(out, litmus::kStaleByte);
  }
}

bool LoggedDisk::write(std::size_t block, std::span<const char, kBlockSize> bytes) {
  const std::size_t position = shared_->length;
  if (!append(is_file_data(bytes) ? Record::Kind::kFileData : Record::Kind::kMetadata, block)) {
    return false;
  }
  std::ranges::copy(bytes, shared_->bytes[position].begin());
  shared_->newest[block] = static_cast<std::uint32_t>(position + 1);
  return true;
}

bool LoggedDisk::flush() {
  return append(Record::Kind::kFlush, 0);
}

bool LoggedDisk::append(Record::Kind kind, std::size_t block) {
  if (shared_->length == kMaxRecords) {
    shared_->overflowed = true;
    return false;
  }
  shared_->records[shared_->length] = {kind, static_cast<std::uint32_t>(block), shared_->moment};
  ++shared_->length;
  return true;
}

bool LoggedDisk::holds_back(std::span<const char, kBlockSize> bytes) const {
  const Hold which = shared_->holding;
  return which == Hold::kFileData ? is_file_data(bytes) : which == Hold::kEverything;
}

void LoggedDisk::set_moment(std::size_t moment) {
  shared_->moment = static_cast<std::uint32_t>(moment);
}

void LoggedDisk::hold_back(Hold which) {
  shared_->holding = which;
}

std::span<const LoggedDisk::Record> LoggedDisk::log() const {
  return std::span(shared_->records).first(shared_->length);
}

bool LoggedDisk::overflowed() const {
  return shared_->overflowed;
}

void LoggedDisk::rewind(std::size_t length, std::size_t prefix,
                        std::span<const std::size_t> extra) {
  const auto show = [&](std::size_t position) {
    const Record& record = shared_->records[position];
    if (record.kind == Record::Kind::kFlush) return;
    shared_->newest[record.block] = static_cast<std::uint32_t>(position + 1);
  };
  shared_->newest.fill(0);
  for (std::size_t position = 0; position < prefix; ++position) show(position);
  std::ranges::for_each(extra, show);
  shared_->length = length;
}

}  // namespace walcrash::conform
