#include "walcrash/wal/log/log_reader.h"

#include <fcntl.h>

#include <algorithm>
#include <optional>

namespace walcrash::wal {
namespace {

class Reader {
 public:
  Reader(Io& io, Cursor start) : io_(&io), layout_(io.strategy().segment_bytes()), at_(start) {}

  LogTail read_to_end() {
    LogTail tail{.end = at_};
    while (std::optional<Logged> found = read_record()) {
      if (found->record.kind != Record::Kind::kSkip) {
        tail.records.push_back(*std::move(found));
        tail.end = at_;
        continue;
      }
      const Position target = found->record.number();
      if (target < at_.end || target - at_.end > 2 * layout_.span()) break;
      at_.end = target;
    }
    return tail;
  }

 private:
  std::optional<Logged> read_record() {
    const Position start = past_header(at_.end);
    Position end = start;
    std::string bytes;
    if (!read(end, kRecordHeaderSize, bytes)) return std::nullopt;
    const std::optional<RecordHeader> header = decode_header(bytes);
    if (!header || (header->previous != at_.previous && checks_link(start))) return std::nullopt;
    if (!read(end, header->length - kRecordHeaderSize, bytes)) return std::nullopt;
    if (!io_->planted(Bug::kNoCrc) && !crc_matches(bytes)) return std::nullopt;
    at_ = {.end = end, .previous = start};
    return Logged{start, decode_record(bytes)};
  }

  // The link alone rejects the records of an old page, so pages matter only together with it.
  bool checks_link(Position start) const {
    if (io_->planted(Bug::kNoPagePosition)) return start / kPageSize == at_.previous / kPageSize;
    return !io_->planted(Bug::kNoLinkBack);
  }

  // Appends `size` bytes from `at` on to `out`, and moves `at` past them.
  bool read(Position& at, std::uint64_t size, std::string& out) {
    while (size > 0) {
      at = past_header(at);
      const Position page = at / kPageSize * kPageSize;
      if (!enter(page)) return false;
      const std::uint64_t wanted = std::min(size, page + kPageSize - at);
      const std::string part = segment_->read(layout_.offset(at), wanted);
      if (part.size() < wanted) return false;
      out += part;
      at += wanted;
      size -= wanted;
    }
    return true;
  }

  // Whether the page is there, and belongs at this position.
  bool enter(Position page) {
    if (page_ == page) return true;
    if (!page_ || layout_.segment(*page_) != layout_.segment(page)) {
      std::optional<File> file = io_->try_open(segment_path(layout_.segment(page)), O_RDONLY);
      if (!file) return false;
      segment_.emplace(*std::move(file));
    }
    page_ = page;
    const auto claimed = page_position(segment_->read(layout_.offset(page), kPageHeaderSize));
    return claimed && (claimed == page || io_->planted(Bug::kNoPagePosition));
  }

  Io* io_;
  Layout layout_;
  Cursor at_;
  std::optional<Position> page_;
  std::optional<File> segment_;  // that holds `page_`
};

}  // namespace

LogTail read_log(Io& io, Cursor redo) {
  return Reader(io, redo).read_to_end();
}

}  // namespace walcrash::wal
