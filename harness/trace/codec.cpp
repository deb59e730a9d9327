#include "walcrash/trace/codec.h"

#include <algorithm>
#include <concepts>
#include <tuple>

#include "walcrash/base/error.h"
#include "walcrash/base/hash.h"
#include "walcrash/trace/limits.h"
#include "walcrash/trace/validate.h"

namespace walcrash::trace {
namespace {

template <typename T, typename... Plain>
concept OneOf = (std::same_as<std::remove_const_t<T>, Plain> || ...);

// The layout: each record's fields in the order of the file. Changing one changes the format.
// clang-format off
auto fields(OneOf<Blob> auto& x) { return std::tie(x.offset, x.size); }
auto fields(OneOf<Range> auto& x) { return std::tie(x.begin, x.end); }
auto fields(OneOf<Entry> auto& x) { return std::tie(x.directory, x.name); }
auto fields(OneOf<Permissions> auto& x) { return std::tie(x.mode, x.user, x.group); }
auto fields(OneOf<Extent> auto& x) { return std::tie(x.offset, x.data); }
auto fields(OneOf<Process> auto& x) { return std::tie(x.pid, x.name); }
auto fields(OneOf<Site> auto& x) { return std::tie(x.key, x.source); }
auto fields(OneOf<Roots> auto& x) { return std::tie(x.holders); }
auto fields(OneOf<OtherDirectory> auto& x) { return std::tie(x.path, x.name); }
auto fields(OneOf<StandIn::Link> auto& x) { return std::tie(x.name, x.target); }
auto fields(OneOf<StandIn> auto& x) { return std::tie(x.path, x.links); }
auto fields(OneOf<Create, Link> auto& x) { return std::tie(x.entry, x.inode); }
auto fields(OneOf<Request> auto& x) { return std::tie(x.after); }
auto fields(OneOf<Unlink> auto& x) { return std::tie(x.entry); }
auto fields(OneOf<Rename> auto& x) { return std::tie(x.from, x.to, x.exchange); }
auto fields(OneOf<Write> auto& x) { return std::tie(x.inode, x.offset, x.data); }
auto fields(OneOf<Truncate> auto& x) { return std::tie(x.inode, x.size); }
auto fields(OneOf<Allocate> auto& x) { return std::tie(x.inode, x.range, x.zeroes, x.grows); }
auto fields(OneOf<SetPermissions> auto& x) { return std::tie(x.inode, x.permissions); }
auto fields(OneOf<Sync> auto& x) { return std::tie(x.kind, x.inode, x.range, x.began, x.error); }
auto fields(OneOf<Mark, Injected> auto& x) { return std::tie(x.text); }
auto fields(OneOf<Exit> auto& /*x*/) { return std::tie(); }
auto fields(OneOf<Event> auto& x) { return std::tie(x.action, x.call, x.process, x.site); }
// clang-format on

auto fields(OneOf<Inode> auto& x) {
  return std::tie(x.type, x.permissions, x.size, x.extents, x.entries, x.target);
}

auto fields(OneOf<Recording> auto& x) {
  return std::tie(x.directory, x.command, x.ignored, x.faults, x.limits, x.warnings,
                  x.changed_outside);
}

auto fields(OneOf<Trace> auto& x) {
  return std::tie(x.recording, x.names, x.inodes, x.processes, x.sites, x.events);
}

// What format 2 adds at the end of a record.
// clang-format off
auto added_fields(OneOf<Permissions> auto& x) { return std::tie(x.attributes); }
auto added_fields(OneOf<Inode> auto& x) { return std::tie(x.modified, x.leads_to); }
auto added_fields(OneOf<Process> auto& x) { return std::tie(x.parent); }
auto added_fields(OneOf<Injected> auto& x) { return std::tie(x.kind); }
auto added_fields(OneOf<Write> auto& x) { return std::tie(x.atomic); }
auto added_fields(OneOf<Event> auto& x) { return std::tie(x.thread, x.request); }
auto added_fields(OneOf<Recording> auto& x) { return std::tie(x.others, x.stand_ins, x.written_outside, x.server, x.notes); }
auto added_fields(OneOf<Trace> auto& x) { return std::tie(x.roots, x.requests); }
// clang-format on

// Calls `visit` for each field that the record has in that format.
void each_field(auto& record, std::uint64_t format, const auto& visit) {
  const auto each = [&](auto&... field) { (visit(field), ...); };
  std::apply(each, fields(record));
  if constexpr (requires { added_fields(record); }) {
    if (format >= 2) std::apply(each, added_fields(record));
  }
}

template <typename T>
concept Record = requires(T& x) { fields(x); };

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

template <typename T>
constexpr std::uint64_t kMaxCount = std::same_as<T, Event> ? kMaxEvents : kMaxItems;

std::uint64_t limited(std::uint64_t value, std::uint64_t limit, std::string_view what) {
  if (value > limit) fail("{} is {}, above a trace's limit of {}", what, value, limit);
  return value;
}

std::uint64_t mix_fields(std::uint64_t hash, const auto& value) {
  if constexpr (requires { fields(value); }) {
    each_field(value, kNewestFormat, [&](const auto& field) { hash = mix_fields(hash, field); });
    return hash;
  } else {
    return hash_mix(hash, static_cast<std::uint64_t>(value));
  }
}

class Encoder {
 public:
  explicit Encoder(const std::function<void(std::string_view)>& sink) : sink_(sink) {}

  void run(const Trace& trace) {
    format_ = format_of(trace);
    put(trace);
    limited(total_, kMaxStructure, "the size of the tables");
    const std::uint64_t size = trace.payloads->size();
    put(limited(size, kMaxPayloads, "the size of the data"));
    for (std::uint64_t done = 0; done < size; done += kPieceSize) {
      bytes(trace.payloads->text({done, std::min<std::uint64_t>(kPieceSize, size - done)}));
    }
    if (!piece_.empty()) sink_(piece_);
  }

 private:
  void bytes(std::string_view data) {
    total_ += data.size();
    while (piece_.size() + data.size() >= kPieceSize) {
      const std::size_t room = kPieceSize - piece_.size();
      piece_ += data.substr(0, room);
      data.remove_prefix(room);
      sink_(piece_);
      piece_.clear();
    }
    piece_ += data;
  }

  void put(Number auto number) {
    std::string digits;
    auto rest = static_cast<std::uint64_t>(number);
    for (; rest >= 0x80; rest >>= 7U) digits += static_cast<char>(rest | 0x80U);
    digits += static_cast<char>(rest);
    bytes(digits);
  }

  void put(const std::string& text) {
    put(limited(text.size(), kMaxString, "a string's length"));
    bytes(text);
  }

  template <typename T>
  void put(const std::vector<T>& list) {
    put(limited(list.size(), kMaxCount<T>, "a list's length"));
    for (const T& item : list) put(item);
  }

  void put(const std::map<NameId, InodeId>& entries) {
    put(entries.size());
    for (const auto& [name, inode] : entries) {
      put(name);
      put(inode);
    }
  }

  void put(const Names& names) {
    put(limited(names.size() - 1, kMaxItems, "the number of names"));
    for (std::size_t i = 1; i < names.size(); ++i) put(names[id_at<NameId>(i)]);
  }

  void put(const Action& action) {
    put(action.index());
    std::visit([this](const auto& chosen) { this->put(chosen); }, action);
  }

  void put(const Record auto& record) {
    each_field(record, format_, [this](const auto& field) { this->put(field); });
  }

  const std::function<void(std::string_view)>& sink_;
  std::uint64_t format_ = 1;
  std::string piece_;
  std::uint64_t total_ = 0;
};

// Lists grow as their items arrive, so that a false count costs no memory.
class Decoder {
 public:
  Decoder(const std::function<std::string_view()>& source, std::uint64_t format)
      : source_(source), format_(format) {}

  Trace run() {
    Trace trace;
    get(trace);
    const std::uint64_t size = limited(number(), kMaxPayloads, "the size of the data");
    validate(trace, size);
    allowed_ = size;
    while (allowed_ > 0) store(*trace.payloads, some(allowed_));
    if (!piece_.empty() || !source_().empty()) fail("there are bytes after its end");
    return trace;
  }

 private:
  static void store(Payloads& payloads, std::string_view bytes) {
    try {
      payloads.append(bytes);
    } catch (const Error& error) {
      throw StorageError(error.what());
    }
  }

  // At least one byte, and at most `most`.
  std::string_view some(std::uint64_t most) {
    if (piece_.empty()) piece_ = source_();
    if (piece_.empty()) fail("its contents end early");
    const std::string_view part = piece_.substr(0, most);
    if (part.size() > allowed_) fail("its tables pass the limit of {} bytes", kMaxStructure);
    piece_.remove_prefix(part.size());
    allowed_ -= part.size();
    return part;
  }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto digit = static_cast<unsigned char>(some(1).front());
      if (shift == 63 && digit > 1) fail("a number is too long");
      value |= std::uint64_t{digit & 0x7fU} << shift;
      if (digit < 0x80) return value;
    }
  }

  template <Number T>
  void get(T& out) {
    const std::uint64_t value = number();
    out = static_cast<T>(value);
    if (static_cast<std::uint64_t>(out) != value) fail("the number {} is out of range", value);
  }

  void get(std::string& text) {
    const std::uint64_t size = limited(number(), kMaxString, "a string's length");
    while (text.size() < size) text += some(size - text.size());
  }

  template <typename T>
  void get(std::vector<T>& list) {
    const std::uint64_t count = limited(number(), kMaxCount<T>, "a list's length");
    list.clear();
    while (list.size() < count) {
      // Lists within lists share one allowance.
      limited(++items_, kMaxEvents + (4 * kMaxItems), "the number of items");
      get(list.emplace_back());
    }
  }

  void get(std::map<NameId, InodeId>& entries) {
    for (std::uint64_t left = number(); left > 0; --left) {
      limited(++entries_, kMaxItems, "the number of entries");
      NameId name{};
      get(name);
      if (entries.contains(name)) fail("a directory holds a name twice");
      get(entries[name]);
    }
  }

  void get(Names& names) {
    const std::uint64_t count = limited(number(), kMaxItems, "the number of names");
    for (std::uint64_t i = 1; i <= count; ++i) {
      std::string name;
      get(name);
      if (index_of(names.intern(name)) != i) fail("a name is listed twice");
    }
  }

  template <std::size_t kIndex = 0>
  void get_action(Action& action, std::uint64_t index) {
    if constexpr (kIndex == std::variant_size_v<Action>) {
      fail("{} is no kind of event", index);
    } else if (index == kIndex) {
      get(action.emplace<kIndex>());
    } else {
      get_action<kIndex + 1>(action, index);
    }
  }

  void get(Action& action) { get_action(action, number()); }

  void get(Record auto& record) {
    each_field(record, format_, [this](auto& field) { this->get(field); });
  }

  const std::function<std::string_view()>& source_;
  std::uint64_t format_;
  std::string_view piece_;
  std::uint64_t allowed_ = kMaxStructure + 10;  // and the number that follows the tables
  std::uint64_t items_ = 0;
  std::uint64_t entries_ = 0;
};

}  // namespace

std::uint64_t format_of(const Trace& trace) {
  const auto new_inode = [](const Inode& inode) {
    return inode.modified != 0 || !inode.leads_to.empty() ||
           inode.permissions.attributes != NameId{};
  };
  const auto new_event = [](const Event& event) {
    const auto* set = std::get_if<SetPermissions>(&event.action);
    const auto* injected = std::get_if<Injected>(&event.action);
    if (injected != nullptr && injected->kind != Injected::Kind::kFault) return true;
    const auto* sync = std::get_if<Sync>(&event.action);
    if (sync != nullptr && sync->kind > SyncKind::kSyncFileRange) return true;
    return event.thread != 0 || is_atomic_write(event.action) ||
           (set != nullptr && set->permissions.attributes != NameId{});
  };
  const auto new_process = [](const Process& process) { return process.parent != ProcessId{}; };
  const Recording& recording = trace.recording;
  const bool newer = trace.roots.holders.size() > 1 || trace.requests.size() > 1 ||
                     !recording.others.empty() || !recording.stand_ins.empty() ||
                     !recording.written_outside.empty() || !recording.server.empty() ||
                     !recording.notes.empty() || std::ranges::any_of(trace.inodes, new_inode) ||
                     std::ranges::any_of(trace.events, new_event) ||
                     std::ranges::any_of(trace.processes, new_process);
  return newer ? 2 : 1;
}

void encode(const Trace& trace, const std::function<void(std::string_view)>& sink) {
  Encoder(sink).run(trace);
}

Trace decode(const std::function<std::string_view()>& source, std::uint64_t format) {
  return Decoder(source, format).run();
}

std::uint64_t hash_of(const Action& action) {
  return std::visit([&](const auto& chosen) { return mix_fields(action.index(), chosen); }, action);
}

}  // namespace walcrash::trace
