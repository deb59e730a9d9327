// The log's files and their bytes, after PostgreSQL's. Numbers are little-endian.
//
//     control          where recovery begins; two slots in one sector, overwritten in turn
//     data             one sector-sized slot for each commit
//     wal/NUMBER       segments: pages that carry their position, with records running across them
//     twophase/NUMBER  the state of a prepared transaction
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace walcrash::wal {

constexpr std::uint64_t kPageSize = 8192;
constexpr std::uint32_t kPageHeaderSize = 16;
constexpr std::uint32_t kRecordHeaderSize = 24;
constexpr std::uint32_t kMinRecordSize = 32;
constexpr std::uint32_t kMaxRecordSize = 2048;
constexpr std::uint64_t kSlotSize = 512;
constexpr std::uint32_t kSlots = 64;
constexpr std::uint64_t kControlSlotSize = 64;

constexpr std::string_view kControlFile = "control";
constexpr std::string_view kDataFile = "data";
constexpr std::string_view kSegmentDirectory = "wal";
constexpr std::string_view kStateDirectory = "twophase";
constexpr std::string_view kTemporarySuffix = ".tmp";

std::string segment_path(std::uint64_t segment);
std::string state_path(std::uint32_t id);
// The id of the state file with this base name.
std::optional<std::uint32_t> state_id(std::string_view name);

// Counts the bytes of the log's pages from its beginning, headers included.
using Position = std::uint64_t;

// Where a record goes. The log skips ahead to get there, as a filler record would.
struct Placement {
  enum class Edge : std::uint8_t { kNone, kPage, kSegment };

  Edge edge = Edge::kNone;   // kNone: right after the last record
  std::uint32_t before = 0;  // bytes before the next such edge, modulo the distance between two

  bool operator==(const Placement&) const = default;
};

// How positions map to segments. Bytes after a segment's last whole page are never used.
class Layout {
 public:
  explicit Layout(std::uint64_t segment_size) : span_(segment_size / kPageSize * kPageSize) {}

  std::uint64_t span() const { return span_; }
  std::uint64_t segment(Position position) const { return position / span_; }
  std::uint64_t offset(Position position) const { return position % span_; }

  // Where a record with this placement begins, if the last one ended at `end`. That is either
  // past_header(end), or far enough from it for a skip record.
  Position place(Position end, Placement placement) const;

 private:
  std::uint64_t span_;
};

// The first position from here on that is in no page header.
Position past_header(Position position);
// The end of `bytes` bytes that begin at `start` and run around page headers.
Position advance(Position start, std::uint64_t bytes);

std::string page_header(Position page);
// The position that a page claims; none if it is no page.
std::optional<Position> page_position(std::string_view header);

struct Record {
  enum class Kind : std::uint32_t {
    kCommit = 1,
    kPrepare,           // the body is the transaction's state
    kCommitPrepared,    // the body is the prepare's id
    kRollbackPrepared,  // the same
    kCheckpoint,        // the body is its redo position
    kSkip,              // the body is the position of the next record
  };

  Kind kind = Kind::kCommit;
  std::uint32_t id = 0;  // they rise; 0 in old records, checkpoints and skips
  std::string body;

  bool finishes() const { return kind == Kind::kCommitPrepared || kind == Kind::kRollbackPrepared; }
  // The body of any but a commit or a prepare.
  std::uint64_t number() const;
  bool operator==(const Record&) const = default;
};

Record number_record(Record::Kind kind, std::uint64_t number);
Record finish_record(bool commit, std::uint32_t id, std::uint32_t prepare);

// A length, a CRC-32C, a link back to the record at `previous`, the kind, the id and the body.
std::string encode(const Record& record, Position previous);

struct RecordHeader {
  std::uint32_t length = 0;  // of the whole record
  Position previous = 0;
};

// None if the kRecordHeaderSize bytes cannot begin a record.
std::optional<RecordHeader> decode_header(std::string_view bytes);
bool crc_matches(std::string_view record);
// Requires a header that decodes.
Record decode_record(std::string_view bytes);

// What a commit or a finish leaves in slot `id % kSlots` of the data file.
std::string slot_of(const Record& record);

// A place between two records.
struct Cursor {
  Position end = 0;       // of the record before
  Position previous = 0;  // its beginning
};

struct Control {
  std::uint64_t sequence = 0;  // the higher of the two slots counts
  std::uint64_t segment_size = 0;
  Cursor redo;
  Position checkpoint = 0;           // of the checkpoint record
  std::uint64_t oldest_segment = 0;  // that may still be there
  std::uint32_t last_id = 0;         // of the records before `redo`
};

// One slot.
std::string encode(const Control& control);
// From the whole file; none if neither slot is valid.
std::optional<Control> decode_control(std::string_view file);

// A magic number, a length, the id, the state and a CRC-32C.
std::string encode_state(std::uint32_t id, std::string_view state);
// None if the file is damaged, or another transaction's.
std::optional<std::string> decode_state(std::uint32_t id, std::string_view file);

}  // namespace walcrash::wal
