#include "walcrash/wal/log/format.h"

#ifdef WALCRASH_STATIC
#include <boost/crc.hpp>
#else
#include <isa-l/crc.h>
#endif

#include <algorithm>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include "walcrash/base/text.h"

namespace walcrash::wal {
namespace {

constexpr std::uint64_t kPageMagic = 0x45474150'204c4157;  // "WAL PAGE"
constexpr std::uint32_t kControlMagic = 0x4c525443;        // "CTRL"
constexpr std::uint32_t kStateMagic = 0x54415453;          // "STAT"
constexpr std::size_t kNameLength = 8;
constexpr std::size_t kCrcSize = 4;

// Appends the numbers, each as wide as its type.
template <typename... Numbers>
std::string packed(Numbers... numbers) {
  std::string out;
  const auto put = [&](auto number) {
    boost::endian::native_to_little_inplace(number);
    out.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  (put(numbers), ...);
  return out;
}

std::uint32_t get32(std::string_view bytes, std::size_t at) {
  return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(&bytes[at]));
}

std::uint64_t get64(std::string_view bytes, std::size_t at) {
  return boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(&bytes[at]));
}

// `before` is the CRC of the bytes that came before.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t before = 0) {
#ifdef WALCRASH_STATIC
  // Boost takes the remainder with its bits in the other order.
  std::uint32_t remainder = 0;
  for (unsigned bit = 0; bit < 32; ++bit) remainder |= (~before >> bit & 1U) << (31 - bit);
  boost::crc_optimal<32, 0x1EDC6F41, ~0U, ~0U, true, true> crc(remainder);
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
#else
  auto* start = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  return ~::crc32_iscsi(start, static_cast<int>(bytes.size()), ~before);
#endif
}

std::string sealed(const std::string& bytes) {
  return bytes + packed(crc32c(bytes));
}

bool is_sealed(std::string_view bytes) {
  const std::size_t size = bytes.size() - kCrcSize;
  return get32(bytes, size) == crc32c(bytes.substr(0, size));
}

// A record's CRC covers all but itself.
std::uint32_t record_crc(std::string_view record) {
  return crc32c(record.substr(8), crc32c(record.substr(0, 4)));
}

}  // namespace

std::string segment_path(std::uint64_t segment) {
  return fmt::format("{}/{:08X}", kSegmentDirectory, segment);
}

std::string state_path(std::uint32_t id) {
  return fmt::format("{}/{:08X}", kStateDirectory, id);
}

std::optional<std::uint32_t> state_id(std::string_view name) {
  if (name.size() != kNameLength || name.find_first_not_of("0123456789ABCDEF") != name.npos) {
    return std::nullopt;
  }
  return parse_number<std::uint32_t>(name, 16);
}

Position past_header(Position position) {
  return std::max(position, (position / kPageSize * kPageSize) + kPageHeaderSize);
}

Position advance(Position start, std::uint64_t bytes) {
  while (bytes > 0) {
    start = past_header(start);
    const std::uint64_t part = std::min(bytes, kPageSize - (start % kPageSize));
    start += part;
    bytes -= part;
  }
  return start;
}

Position Layout::place(Position end, Placement placement) const {
  const Position next = past_header(end);
  if (placement.edge == Placement::Edge::kNone) return next;
  const std::uint64_t period = placement.edge == Placement::Edge::kPage ? kPageSize : span_;
  for (Position edge = end / period * period;; edge += period) {
    if (edge < placement.before % period) continue;
    const Position start = past_header(edge - (placement.before % period));
    if (start == next || start >= advance(next, kMinRecordSize)) return start;
  }
}

std::string page_header(Position page) {
  return packed(kPageMagic, page);
}

std::optional<Position> page_position(std::string_view header) {
  if (header.size() < kPageHeaderSize || get64(header, 0) != kPageMagic) return std::nullopt;
  return get64(header, 8);
}

std::uint64_t Record::number() const {
  return get64(body, 0);
}

Record number_record(Record::Kind kind, std::uint64_t number) {
  return {.kind = kind, .body = packed(number)};
}

Record finish_record(bool commit, std::uint32_t id, std::uint32_t prepare) {
  return {commit ? Record::Kind::kCommitPrepared : Record::Kind::kRollbackPrepared, id,
          packed(std::uint64_t{prepare})};
}

std::string encode(const Record& record, Position previous) {
  const auto length = static_cast<std::uint32_t>(kRecordHeaderSize + record.body.size());
  std::string bytes = packed(length, std::uint32_t{0}, previous,
                             static_cast<std::uint32_t>(record.kind), record.id);
  bytes += record.body;
  return bytes.replace(4, kCrcSize, packed(record_crc(bytes)));
}

std::optional<RecordHeader> decode_header(std::string_view bytes) {
  const RecordHeader header{.length = get32(bytes, 0), .previous = get64(bytes, 8)};
  const auto kind = static_cast<Record::Kind>(get32(bytes, 16));
  if (header.length < kMinRecordSize || header.length > kMaxRecordSize ||
      kind < Record::Kind::kCommit || kind > Record::Kind::kSkip) {
    return std::nullopt;
  }
  return header;
}

bool crc_matches(std::string_view record) {
  return get32(record, 4) == record_crc(record);
}

Record decode_record(std::string_view bytes) {
  return {static_cast<Record::Kind>(get32(bytes, 16)), get32(bytes, 20),
          std::string(bytes.substr(kRecordHeaderSize))};
}

std::string slot_of(const Record& record) {
  std::string slot =
      packed(static_cast<std::uint32_t>(record.kind), record.id, crc32c(record.body));
  slot.append(record.body, 0, kSlotSize - slot.size());
  slot.resize(kSlotSize, '.');
  return slot;
}

std::string encode(const Control& control) {
  return sealed(packed(kControlMagic, control.last_id, control.sequence, control.segment_size,
                       control.redo.end, control.redo.previous, control.checkpoint,
                       control.oldest_segment, std::uint32_t{0}));
}

std::optional<Control> decode_control(std::string_view file) {
  std::optional<Control> newest;
  for (; file.size() >= kControlSlotSize; file.remove_prefix(kControlSlotSize)) {
    const std::string_view slot = file.substr(0, kControlSlotSize);
    if (get32(slot, 0) != kControlMagic || !is_sealed(slot)) continue;
    if (newest && newest->sequence > get64(slot, 8)) continue;
    newest = Control{.sequence = get64(slot, 8),
                     .segment_size = get64(slot, 16),
                     .redo = {get64(slot, 24), get64(slot, 32)},
                     .checkpoint = get64(slot, 40),
                     .oldest_segment = get64(slot, 48),
                     .last_id = get32(slot, 4)};
  }
  return newest;
}

std::string encode_state(std::uint32_t id, std::string_view state) {
  return sealed(packed(kStateMagic, static_cast<std::uint32_t>(state.size()), id).append(state));
}

std::optional<std::string> decode_state(std::uint32_t id, std::string_view file) {
  constexpr std::size_t kHeaderSize = 12;
  if (file.size() < kHeaderSize + kCrcSize) return std::nullopt;
  const std::string_view state = file.substr(kHeaderSize, file.size() - kHeaderSize - kCrcSize);
  if (get32(file, 0) != kStateMagic || get32(file, 4) != state.size() || get32(file, 8) != id ||
      !is_sealed(file)) {
    return std::nullopt;
  }
  return std::string(state);
}

}  // namespace walcrash::wal
