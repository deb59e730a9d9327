#include "walcrash/trace/file.h"

#include <functional>

#include "sample.h"
#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/hash.h"
#include "walcrash/trace/attributes.h"
#include "walcrash/trace/codec.h"
#include "walcrash/trace/describe.h"
#include "walcrash/trace/limits.h"

namespace walcrash::trace {
namespace {

using test::Has;

class TraceFile {
 public:
  std::string bytes_of(const Trace& trace) const {
    OutputFile file(box.path("t"));
    save(trace, file);
    return box.read("t");
  }

  Trace load_bytes(std::string_view bytes) const {
    box.write("t", bytes);
    return load(box.path("t"));
  }

  test::Sandbox box;
};

void add_directory(Trace& trace, InodeId parent) {
  const InodeId made = trace.inodes.add({.type = FileType::kDirectory});
  add(trace, Create{entry(trace, "d", parent), made});
}

}  // namespace

TEST_CASE("a stored trace of format version 1 loads") {
  const Trace trace = load(test::source_path("tests/trace/version1.trace"));
  CHECK(digest(trace) == digest(sample()));
  CHECK(trace.recording.command == std::vector<std::string>{"sh", "run.sh"});
  CHECK(trace.sites[SiteId{1}].key == 0xfedcba9876543210);
  std::string listing;
  for (const Description& call : describe_all(trace)) listing += call.text + ";";
  CHECK(listing ==
        "create t;write t (9 bytes at 4090);rename t to sub/caf\xc3\xa9\n\xff;"
        "symlink sub/pointer -> ../log;link log as second;unlink log;truncate second to 5 bytes;"
        "fallocate second (1 byte at 3), dropping the data;chmod second to 4600, owner 7:8;"
        "injected: fsync log failed with EIO;fdatasync second failed: Input/output error;"
        "mark \"done\";successful exit;");
}

TEST_CASE_METHOD(TraceFile, "a trace of format 1 is saved as it was stored") {
  const std::string stored = test::source_path("tests/trace/version1.trace");
  CHECK(bytes_of(load(stored)) == read_file(stored));
}

TEST_CASE_METHOD(TraceFile, "times and extended attributes come back the same") {
  const Attributes attributes{{"user.a", {"1\0002", 3}}, {"user.empty", ""}};
  Trace trace = sample();
  trace.inodes[kLog].modified = -5;
  add(trace, SetPermissions{kLog, {04600, 7, 8, intern_attributes(trace.names, attributes)}});
  const Trace loaded = load_bytes(bytes_of(trace));
  CHECK(loaded.inodes[kLog].modified == -5);
  const auto& set = std::get<SetPermissions>(loaded.events.back().action);
  CHECK(attributes_of(loaded.names, set.permissions.attributes) == attributes);
  CHECK(describe_all(loaded).back().text == "setxattr second, which then has user.a, user.empty");

  trace.inodes[kSub].permissions.attributes = trace.names.intern("log");
  CHECK_THROWS_WITH(load_bytes(bytes_of(trace)), Has("bad extended attributes"));
}

TEST_CASE_METHOD(TraceFile, "a trace of many chunks comes back the same") {
  Trace trace = sample();
  for (std::uint64_t i = 0; i < 100'000; ++i) {
    add(trace, Write{kLog, i * 7, trace.payloads->add(std::to_string(hash_mix(i, 0)))});
  }
  const Trace loaded = load_bytes(bytes_of(trace));
  CHECK(digest(loaded) == digest(trace));
  CHECK(loaded.payloads->text(std::get<Write>(loaded.events.back().action).data) ==
        std::to_string(hash_mix(99'999, 0)));
  std::get<Write>(trace.events.back().action).offset += 1;
  CHECK(digest(loaded) != digest(trace));
}

TEST_CASE_METHOD(TraceFile, "a file never holds more than 256 times its size") {
  Trace trace = sample();
  trace.payloads->append(std::string(4 * kPieceSize, '\0'));
  const std::string bytes = bytes_of(trace);
  CHECK(bytes.size() >= 4 * kPieceSize / 256);
  CHECK(bytes.size() < 4 * kPieceSize / 200);
  CHECK(digest(load_bytes(bytes)) == digest(trace));
}

TEST_CASE_METHOD(TraceFile, "every cut and every changed byte is noticed, and named") {
  const std::string good = bytes_of(sample());
  for (std::size_t i = 1; i < good.size(); ++i) {
    CAPTURE(i);
    CHECK_THROWS_WITH(load_bytes(good.substr(0, i)), Has("is cut off"));
    std::string bad = good;
    bad[i] ^= 0x10;
    CHECK_THROWS_WITH(load_bytes(bad), Has(i < 16 ? "is not a walcrash trace" : "is damaged"));
  }
  CHECK_THROWS_WITH(load_bytes(good + good), Has("bytes after its end"));
  CHECK_THROWS_WITH(load_bytes(""), Has("is empty"));
  CHECK_THROWS_WITH(load(box.path()), Has("Is a directory"));
}

TEST_CASE_METHOD(TraceFile, "a newer format is told from damage") {
  std::string bytes("\3\0\0\0", 4);
  for (std::uint64_t sum = hash_bytes(bytes); bytes.size() < 12; sum >>= 8U) {
    bytes += static_cast<char>(sum);
  }
  CHECK_THROWS_WITH(load_bytes("walcrash trace\r\n" + bytes), Has("format version 3"));
}

TEST_CASE("a false count is refused before anything is allocated") {
  const auto decode_bytes = [](std::string_view bytes) {
    decode([&] { return std::exchange(bytes, {}); }, kNewestFormat);
  };
  CHECK_THROWS_WITH(decode_bytes("\xff\xff\xff\xff\x7f"), Has("a string's length"));
  CHECK_THROWS_WITH(decode_bytes("\1d\xff\xff\xff\xff\x7f"), Has("a list's length"));
  CHECK_THROWS_WITH(decode_bytes("\1d\xff\xff\x7f"), Has("end early"));
  CHECK_THROWS_WITH(decode_bytes(std::string(11, '\xff')), Has("too long"));
}

TEST_CASE_METHOD(TraceFile, "names that could leave the directory are refused") {
  for (const std::string& name : {std::string(), std::string("."), std::string(".."),
                                  std::string("../x"), std::string("a\0b", 3)}) {
    Trace by_event = sample();
    add(by_event, Link{entry(by_event, name), kLog});
    CHECK_THROWS_WITH(load_bytes(bytes_of(by_event)), Has("call 14") && Has("not a file's name"));
    Trace at_start = sample();
    at_start.inodes[kSub].entries[at_start.names.intern(name)] = kLog;
    CHECK_THROWS_WITH(load_bytes(bytes_of(at_start)), Has("inode 2") && Has("not a file's name"));
  }
}

TEST_CASE_METHOD(TraceFile, "events that cannot happen are refused") {
  Trace base = sample();
  add_directory(base, kSub);
  const InodeId inner{5};
  const Entry sub = entry(base, "sub");
  const Entry second = entry(base, "second");
  const Entry free = entry(base, "free");
  const std::vector<std::pair<Action, std::string>> cases{
      {Rename{sub, {inner, free.name}}, "inside itself"},
      {Rename{{kSub, entry(base, "d").name}, sub, true}, "inside itself"},
      {Rename{second, second}, "to itself"},
      {Rename{second, sub}, "between a file and a directory"},
      {Rename{free, second}, "does not exist"},
      {Create{free, kLog}, "has had a name"},
      {Create{free, InodeId{99}}, "no inode 99"},
      {Link{free, kSub}, "links a directory"},
      {Link{{kPointer, free.name}, kLog}, "not a directory"},
      {Link{second, kLog}, "exists already"},
      {Unlink{{Roots::kFirst, NameId{999}}}, "no such name"},
      {Write{kPointer, 0, {0, 1}}, "not a file"},
      {Write{kLog, 0, {0, 0}}, "no bytes"},
      {Write{kLog, ~std::uint64_t{0}, {0, 2}}, "limit"},
      {Write{kLog, 0, {~std::uint64_t{0}, 2}}, "outside the recorded data"},
      {Truncate{kLog, kMaxFileSize + 1}, "limit"},
      {Allocate{kLog, {9, 3}}, "bad range"},
      {SetPermissions{kLog, {0170000}}, "bad mode"},
      {Sync{.began = EventId{15}}, "begins after it returns"},
      {Sync{.kind = SyncKind{9}}, "unknown kind"},
      {Mark{{0, 999}}, "outside the recorded data"},
  };
  for (const auto& [action, cause] : cases) {
    Trace trace = base;
    add(trace, action);
    CHECK_THROWS_WITH(load_bytes(bytes_of(trace)), Has("call 15") && Has(cause));
  }
}

TEST_CASE_METHOD(TraceFile, "a starting directory that cannot exist is refused") {
  const std::vector<std::pair<std::function<void(Trace&)>, std::string>> cases{
      {[](Trace& t) { t.inodes.clear(); }, "root"},
      {[](Trace& t) { t.inodes[kSub].entries[NameId{1}] = Roots::kFirst; }, "second name"},
      {[](Trace& t) { t.inodes[kLog].size = 3; }, "past its end"},
      {[](Trace& t) { t.inodes[kLog].extents.push_back({3, {0, 1}}); }, "overlap"},
      {[](Trace& t) { t.inodes[kPointer].entries[NameId{1}] = kLog; }, "only a directory"},
      {[](Trace& t) { t.inodes[kPointer].target.clear(); }, "target"},
      {[](Trace& t) { t.processes.pop_back(); }, "no such process"},
      {[](Trace& t) { t.recording.others.push_back({"/log", "../log"}); }, "list of directories"},
      {[](Trace& t) { t.roots.put(kLog, InodeId{9}); }, "root"},
      {[](Trace& t) { t.recording.stand_ins.push_back({"/v", {{"../up", "/"}}}); }, "file's name"},
      {[](Trace& t) {
         t.inodes.add({.type = FileType::kDirectory, .entries = {{NameId{1}, InodeId{6}}}});
         t.inodes.add({.type = FileType::kDirectory, .entries = {{NameId{1}, InodeId{5}}}});
       },
       "inside itself"},
      {[](Trace& t) {
         add_directory(t, kSub);
         while (t.inodes.size() < kMaxDepth + 9)
           add_directory(t, id_at<InodeId>(t.inodes.size() - 1));
       },
       "nest deeper"},
  };
  for (const auto& [spoil, cause] : cases) {
    Trace trace = sample();
    spoil(trace);
    CHECK_THROWS_WITH(load_bytes(bytes_of(trace)), Has(cause));
  }
}

TEST_CASE_METHOD(TraceFile, "a trace keeps its directories, whose paths cannot mislead a replay") {
  const auto with_second = [](const std::string& path) {
    Trace trace;
    trace.processes = sample().processes;
    trace.sites = sample().sites;
    const InodeId root = trace.inodes.add({.type = FileType::kDirectory});
    trace.roots.put(root, root);
    trace.roots.put(trace.inodes.add({}), root);
    trace.recording = {.directory = "/data", .others = {{path, "../log"}}};
    return trace;
  };
  Trace trace = with_second("/log");
  add(trace, Create{entry(trace, "f", InodeId{1}), InodeId{2}});
  const Trace loaded = load_bytes(bytes_of(trace));
  CHECK(loaded.recording.directories() == std::vector<std::string>{"/data", "/log"});
  CHECK(loaded.roots.holding(InodeId{2}) == InodeId{1});
  add(trace, Link{entry(trace, "g"), InodeId{2}});
  CHECK_THROWS_WITH(load_bytes(bytes_of(trace)), Has("another filesystem"));
  for (const char* path : {"/data", "/data/log", "/", "log", "/log/../..", "/log/", ""}) {
    INFO(path);
    CHECK_THROWS_WITH(load_bytes(bytes_of(with_second(path))), Has("not plain"));
  }
}

}  // namespace walcrash::trace
