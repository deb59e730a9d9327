#include "walcrash/postgres/fuzz/reach.h"

#include <array>
#include <cstring>
#include <map>

#include <fmt/ranges.h>

#include "walcrash/base/hash.h"
#include "walcrash/base/text.h"

namespace walcrash::postgres {
namespace {

// By their numbers, which are the same from version 10 to 18.
constexpr std::array<std::string_view, 22> kResourceManagers{
    "XLOG",       "Transaction",   "Storage", "CLOG",     "Database",
    "Tablespace", "MultiXact",     "RelMap",  "Standby",  "Heap2",
    "Heap",       "Btree",         "Hash",    "Gin",      "Gist",
    "Sequence",   "SPGist",        "BRIN",    "CommitTs", "ReplicationOrigin",
    "Generic",    "LogicalMessage"};

// The starts of XLogPageHeaderData and of XLogRecord.
struct PageHeader {
  std::uint16_t magic;
  std::uint16_t flags;
  std::uint32_t timeline;
  std::uint64_t address;
  std::uint32_t continued_bytes;
};

struct RecordHeader {
  std::uint32_t length;
  std::uint32_t transaction;
  std::uint64_t previous;
  std::uint8_t info;
  std::uint8_t manager;
};

constexpr std::size_t kPageBytes = 8192;
constexpr std::size_t kLongPageHeader = 40;
constexpr unsigned kHasLongHeader = 2;
constexpr unsigned kKindBits = 0xF0;

std::size_t aligned(std::size_t size) {
  return (size + 7) / 8 * 8;
}

// A record whose header runs over the page's end is missed, which costs nothing but a guide.
void add_records(std::string_view page, Reach& reach) {
  PageHeader header{};
  std::memcpy(&header, page.data(), sizeof header);
  std::size_t at = ((header.flags & kHasLongHeader) != 0 ? kLongPageHeader : sizeof header) +
                   aligned(header.continued_bytes);
  for (RecordHeader record{}; at + sizeof record <= page.size(); at += aligned(record.length)) {
    std::memcpy(&record, &page[at], sizeof record);
    if (record.length < sizeof record || record.manager >= kResourceManagers.size()) return;
    reach.insert(fmt::format("wal:{}/{:02x}", kResourceManagers.at(record.manager),
                             record.info & kKindBits));
  }
}

}  // namespace

Reach reach_of(const trace::Trace& trace, scenario::Calls calls) {
  Reach reach;
  std::uint64_t last = 0;
  for (const result::Call& call : calls) {
    if (call.kind == "mark") continue;
    const trace::Event& event = trace.events[id_at<trace::EventId>(call.number - 1)];
    reach.insert(fmt::format("site:{:x}", trace.sites[event.site].key));
    const std::uint64_t kind = hash_bytes(call.kind + mask_numbers(call.path));
    reach.insert(fmt::format("order:{:x}", hash_mix(std::exchange(last, kind), kind)));
    const auto* write = std::get_if<trace::Write>(&event.action);
    if (write == nullptr || !call.path.starts_with("pg_wal/0") || write->offset % kPageBytes != 0)
      continue;
    for (std::uint64_t at = 0; at + kPageBytes <= write->data.size; at += kPageBytes) {
      add_records(trace.payloads->text(write->data.part(at, kPageBytes)), reach);
    }
  }
  return reach;
}

std::string reach_text(const Reach& reach) {
  std::map<std::string_view, std::uint64_t> of_class;
  std::map<std::string_view, std::uint64_t> of_manager;
  for (const std::string_view word : reach) {
    const std::vector<std::string_view> parts = split(word, ':');
    ++of_class[parts.front()];
    if (parts.front() == "wal") ++of_manager[split(parts.back(), '/').front()];
  }
  std::vector<std::string> managers;
  for (const auto& [name, count] : of_manager)
    managers.push_back(fmt::format("{} {}", name, count));
  return fmt::format("{} of WAL record ({}), {} and {} of calls", counted(of_class["wal"], "kind"),
                     fmt::join(managers, ", "), counted(of_class["site"], "call site"),
                     counted(of_class["order"], "order"));
}

}  // namespace walcrash::postgres
