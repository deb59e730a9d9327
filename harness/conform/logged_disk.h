// A disk that logs every write and flush, and can be set back to any part of its log.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace walcrash::conform {

// It lives in memory that is shared with the processes forked after it was made. A block that was
// never written is full of kStaleByte.
class LoggedDisk {
 public:
  static constexpr std::size_t kBlockSize = 4096;
  static constexpr std::size_t kBlocks = std::size_t{320} * 256;  // XFS wants 300 MiB

  struct Record {
    enum class Kind : std::uint8_t { kFlush, kMetadata, kFileData };

    Kind kind = Kind::kFlush;
    std::uint32_t block = 0;
    std::uint32_t moment = 0;  // as set when it arrived
  };

  LoggedDisk();
  LoggedDisk(const LoggedDisk&) = delete;
  LoggedDisk& operator=(const LoggedDisk&) = delete;
  ~LoggedDisk();

  // For the process that serves it. `write` and `flush` return false if the log is full.
  void read(std::size_t block, std::span<char, kBlockSize> out) const;
  bool write(std::size_t block, std::span<const char, kBlockSize> bytes);
  bool flush();
  // Whether a write of these bytes should be held back a while.
  bool holds_back(std::span<const char, kBlockSize> bytes) const;

  // For its owner, at any time.
  void set_moment(std::size_t moment);
  enum class Hold : std::uint8_t { kNothing, kFileData, kEverything };
  void hold_back(Hold which);
  std::span<const Record> log() const;
  bool overflowed() const;

  // For its owner, while nothing uses the disk. Forgets the log after `length` records, and shows
  // what the first `prefix` wrote, and then those at the ascending positions `extra`.
  void rewind(std::size_t length, std::size_t prefix, std::span<const std::size_t> extra);

 private:
  struct Shared;

  bool append(Record::Kind kind, std::size_t block);

  Shared* shared_;
};

}  // namespace walcrash::conform
