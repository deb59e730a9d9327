// The part of include/uapi/linux/io_uring.h that the tracer needs, whatever headers it is built
// with.
#pragma once

#include <array>
#include <cstdint>

namespace walcrash::tracer::uring {

enum class Opcode : std::uint8_t {
  kNop = 0,
  kReadv = 1,
  kWritev = 2,
  kFsync = 3,
  kReadFixed = 4,
  kWriteFixed = 5,
  kSyncFileRange = 8,
  kLinkTimeout = 15,
  kFallocate = 17,
  kOpenat = 18,
  kClose = 19,
  kFilesUpdate = 20,
  kStatx = 21,
  kRead = 22,
  kWrite = 23,
  kFadvise = 24,
  kMadvise = 25,
  kOpenat2 = 28,
  kSplice = 30,
  kRenameat = 35,
  kUnlinkat = 36,
  kMkdirat = 37,
  kSymlinkat = 38,
  kLinkat = 39,
  kMsgRing = 40,
  kFsetxattr = 41,
  kSetxattr = 42,
  kFgetxattr = 43,
  kGetxattr = 44,
  kAccept = 13,
  kSocket = 45,
  kUringCmd = 46,
  kFtruncate = 55,
  kBind = 56,
  kReadvFixed = 60,
  kWritevFixed = 61,
  kLastKnown = 62,
};

struct Sqe {
  static constexpr std::uint8_t kFixedFile = 1;
  static constexpr std::uint8_t kDrain = 2;
  static constexpr std::uint8_t kLink = 4;
  static constexpr std::uint8_t kHardLink = 8;
  static constexpr std::uint8_t kBufferSelect = 32;
  static constexpr std::uint8_t kSkipSuccess = 64;

  Opcode opcode = Opcode::kNop;
  std::uint8_t flags = 0;
  std::uint16_t ioprio = 0;
  std::int32_t fd = 0;
  std::uint64_t offset = 0;  // also addr2
  std::uint64_t address = 0;
  std::uint32_t length = 0;
  std::uint32_t op_flags = 0;
  std::uint64_t data = 0;
  std::uint16_t buffer = 0;
  std::uint16_t personality = 0;
  std::uint32_t file_index = 0;  // from 1; also splice_fd_in
  std::uint64_t address3 = 0;
  std::uint64_t attributes = 0;

  bool has(std::uint8_t any) const { return (flags & any) != 0; }
};

// An entry of file_index that leaves the choice of the slot to the kernel.
constexpr std::uint32_t kAnySlot = ~0U;

struct Params {
  static constexpr std::uint32_t kPolling = 0b111;  // IOPOLL, SQPOLL, SQ_AFF
  static constexpr std::uint32_t kSqe128 = 1U << 10U;
  static constexpr std::uint32_t kSingleIssuer = 1U << 12U;
  static constexpr std::uint32_t kDeferTaskrun = 1U << 13U;
  static constexpr std::uint32_t kOwnMemory = 0b11U << 14U;  // NO_MMAP, REGISTERED_FD_ONLY
  static constexpr std::uint32_t kNoSqArray = 1U << 16U;
  static constexpr std::uint32_t kKnown = (1U << 17U) - 1;
  static constexpr std::uint32_t kCoopTaskrun = 1U << 8U;

  struct Offsets {
    std::uint32_t head, tail, mask, entries;
    std::array<std::uint32_t, 4>
        more;  // of the submissions: flags, dropped, array; else overflow, cqes
    std::uint64_t user_address;
  };

  std::uint32_t sq_entries, cq_entries, flags;
  std::array<std::uint32_t, 7> unused;
  Offsets sq, cq;
};

constexpr std::uint64_t kSqesAt = 0x10000000;
constexpr std::uint32_t kGetEvents = 1;  // a flag of io_uring_enter

enum class Registration : std::uint8_t {
  kFiles = 2,
  kUnregisterFiles = 3,
  kEventfd = 4,
  kFilesUpdate = 6,
  kEventfdAsync = 7,
  kPersonality = 9,
  kFiles2 = 13,
  kFilesUpdate2 = 14,
  kRingFds = 20,
  kLastKnown = 30,
};

// Of kFilesUpdate. That of kFilesUpdate2 starts the same, and has the count at 24.
struct FilesUpdate {
  std::uint32_t slot = 0;
  std::uint32_t reserved = 0;
  std::uint64_t fds = 0;
};

}  // namespace walcrash::tracer::uring
