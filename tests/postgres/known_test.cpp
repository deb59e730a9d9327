// What PostgreSQL's scenarios make of a trace and of a finding, on traces that are written out
// here.
#include "walcrash/postgres/known.h"

#include <fmt/ranges.h>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/text.h"
#include "walcrash/postgres/evidence.h"
#include "walcrash/postgres/script.h"

namespace walcrash::postgres {
namespace {

using result::Call;

// Calls are separated by "; ". Each is a process's number and the call's text, or else a mark.
std::vector<Call> trace_of(std::string_view text) {
  std::vector<Call> calls;
  for (const std::string_view part : split(text, ';')) {
    const std::string_view line = trim(part);
    const auto words = split(line, ' ');
    Call call{.kind = "mark", .text = fmt::format("mark \"{}\"", line)};
    if (parse_number(words[0])) {
      call = {.kind = std::string(words[1]),
              .path = std::string(words[1] == "write" ? words[2] : words.back()),
              .text = std::string(line.substr(words[0].size() + 1)),
              .process = fmt::format("postgres[{}]", words[0])};
    }
    call.number = static_cast<std::uint32_t>(calls.size() + 1);
    calls.push_back(call);
  }
  return calls;
}

// The calls of a race, a letter each.
std::vector<Call> race_of(std::string_view letters) {
  const std::map<char, std::string> calls{
      {'r', "1 rename pg_wal/00 to pg_wal/02"},
      {'l', "1 link pg_wal/00 as pg_wal/02"},
      {'t', "1 rename pg_wal/xlogtemp.1 to pg_wal/02"},
      {'f', "1 fsync pg_wal/02"},
      {'d', "1 fsync pg_wal"},
      {'D', "2 fsync pg_wal"},
      {'W', "2 write pg_wal/02 (8192 bytes at 0)"},
      {'A', "a.sql:9: INSERT INTO ledger VALUES ('racer', 1)"},
      {'F', "1 held: fsync pg_wal/02"},
      {'H', "1 held: fsync pg_wal"},
      {'c', "1 write global/pg_control (8192 bytes at 0)"},
      {'u', "1 unlink pg_wal/00"},
  };
  std::vector<std::string> parts;
  for (const char letter : letters) parts.push_back(calls.at(letter));
  return trace_of(fmt::to_string(fmt::join(parts, ";")));
}

TEST_CASE("the race counts only if the commit fell inside the window, or waited throughout it") {
  const auto [letters, hit, syncs_to_hold] = GENERATE(table<std::string, bool, std::size_t>({
      {"rWAfdc", true, 0},
      {"lWAfdc", true, 0},
      {"rfdcWA", false, 2},
      {"rfWAdc", false, 2},   // too late for ext4
      {"rFfHdcWA", true, 0},  // fenced
      {"rFfWAdc", true, 0},   // let go too early
      {"rFfdcWA", false, 2},  // perhaps let go too early
      {"rdcWA", false, 1},
      {"rcWA", true, 0},  // the window never closes
      {"tWAfdc", false, 0},
      {"rAfdc", false, 0},
  }));
  INFO(letters);
  const std::optional<scenario::Miss> miss = missed({.racer = "mark *'racer'*"}, race_of(letters));
  CHECK(miss.has_value() != hit);
  CHECK(miss.value_or(scenario::Miss()).to_hold.size() == syncs_to_hold);
}

// The page of the known fault, or nothing.
std::string page_of(scenario::Calls calls, const result::Finding& finding) {
  const std::string label = known_fault(calls, finding).value_or("/");
  return label.substr(label.rfind('/') + 1);
}

TEST_CASE("only the race itself is known in stock") {
  const std::string differs = "the recovered cluster differs from what was promised";
  const auto [letters, calls_before, output, known] =
      GENERATE_COPY(table<std::string, std::uint32_t, std::string, bool>({
          {"rWAfdc", 3, "LOG:  redo done\n" + differs + "\n", true},
          {"lWAfdc", 4, differs, true},
          {"rWAfc", 3, differs, false},   // pg_wal is never synced
          {"rWAfcd", 3, differs, false},  // or only by a later checkpoint
          {"rWAfDc", 3, differs, false},  // or only by chance
          {"rWAfdc", 5, differs, false},  // the sync did not help
          {"tWAfdc", 3, differs, false},  // a new segment
          {"ArWfdc", 3, differs, false},  // an older commit
          {"rWAfdc", 3, "PANIC:  could not locate a valid checkpoint record", false},
      }));
  INFO(letters << " " << output);
  const std::vector<Call> calls = race_of(letters);
  const result::Finding finding{.calls_before = calls_before,
                                .last_promise = calls[letters.find('A')],
                                .lost = {{.call = calls[letters.find_first_of("rlt")]}},
                                .output = output};
  CHECK(page_of(calls, finding) == (known ? "recycle-race.md" : ""));
}

TEST_CASE("a known fault is one finding, whichever calls show it") {
  result::Result result;
  for (const char* letters : {"rWAfdc", "lWAfdc"}) {
    const std::vector<Call> calls = race_of(letters);
    result::Finding finding{.fingerprint = letters,
                            .calls_before = 3,
                            .last_promise = calls[2],
                            .lost = {{.call = calls[0]}},
                            .output = "the recovered cluster differs from what was promised"};
    finding.accepted = known_fault(calls, finding);
    result.violations.push_back(finding);
  }
  result.violations.push_back({.fingerprint = "other"});
  unify_known_faults(result);
  REQUIRE(result.violations.size() == 2);
  CHECK(result.violations[0].occurrences == 2);
  CHECK(result.violations[1].fingerprint == "other");
}

TEST_CASE("a damaged state file is known only while it is being written") {
  const std::string start = "1 create pg_twophase/7; 1 write pg_twophase/7 (4 bytes at 0); ";
  const std::string refusal = "FATAL:  incorrect size of file \"pg_twophase/7\": 0 bytes";
  const auto [rest, lost, calls_before, output, known] =
      GENERATE_COPY(table<std::string, std::size_t, std::uint32_t, std::string, bool>({
          {"1 fsync pg_twophase/7", 1, 2, refusal, true},
          {"1 fsync pg_twophase", 1, 2, refusal, false},
          {"1 fsync pg_xact; 1 fsync pg_twophase/7", 1, 2, refusal, false},
          {"1 fsync pg_twophase/7", 1, 3, refusal, false},
          {"1 fsync pg_twophase/7", 0, 2, refusal, false},
          {"1 fsync pg_twophase/7", 1, 2, "FATAL:  lock is already held", false},
      }));
  INFO(rest << " " << output);
  const std::vector<Call> calls = trace_of(start + rest);
  const result::Finding finding{
      .calls_before = calls_before, .lost = {{.call = calls[lost]}}, .output = output};
  CHECK(page_of(calls, finding) == (known ? "twophase-file.md" : ""));
}

TEST_CASE("a lost prepare is known only where recovery looked under the wrong epoch") {
  const auto calls = trace_of(
      "1 create pg_twophase/7; 1 write pg_twophase/7 (4 bytes at 0); 1 fsync global/pg_control");
  const std::string lost = "prepared transaction 'k' is missing; the state with nothing lost has 7";
  const std::string both = "WARNING:  could not remove file \"pg_twophase/FFFFFFFF7\"\n" + lost;
  CHECK(page_of(calls, {.calls_before = 2, .output = both}) == "twophase-epoch.md");
  CHECK(!known_fault(calls, {.calls_before = 2, .output = lost}));
  CHECK(!known_fault(calls, {.calls_before = 3, .output = both}));
  CHECK(!known_fault(calls, {.calls_before = 2, .lost = {{.call = calls[1]}}, .output = both}));
}

TEST_CASE("a damaged unlogged sequence is known only until the next checkpoint") {
  const auto calls = trace_of(
      "1 create base/5/7_init; 1 write base/5/7_init (8192 bytes at 0); 2 fsync global/pg_control; "
      "2 fsync pg_xact; 2 fsync global/pg_control");
  const auto page = [&](std::uint32_t calls_before) {
    return page_of(calls, {.calls_before = calls_before,
                           .lost = {{.call = calls[1]}},
                           .output = "FATAL:  s takes no write: bad magic number in sequence"});
  };
  CHECK(page(4) == "unlogged-sequence.md");
  CHECK(page(5).empty());
}

TEST_CASE("a lost write of WAL is known only beside a tablespace's lost link") {
  const auto calls = trace_of("1 symlink pg_tblspc/7; 1 write pg_wal/01 (8192 bytes at 0)");
  const auto page = [&](std::vector<result::Loss> lost) {
    return page_of(calls, {.calls_before = 2,
                           .lost = std::move(lost),
                           .output = "FATAL:  could not open file \"pg_tblspc/7/a\""});
  };
  CHECK(page({{.call = calls[0]}, {.call = calls[1]}}) == "tablespace-link.md");
  CHECK(page({{.call = calls[1]}}).empty());
}

TEST_CASE("each known fault has its page") {
  test::Sandbox().must(R"(cd "$SOURCE" && for file in harness/postgres/known/*.toml; do
    test -s "docs/upstream/$(basename "$file" .toml).md" || exit; done)");
}

TEST_CASE("calls must come in their order, on the path of the first") {
  const Evidence evidence{.sights = {{"no", {"rename *", "write {path} *", "mark *racer*"}}}};
  CHECK(!missed(evidence, race_of("trfWA")));
  CHECK(missed(evidence, race_of("rAW")));
  CHECK(missed(evidence, race_of("rcA")));
}

TEST_CASE("no scenario about the WAL is content with a trace in which nothing of note happens") {
  const std::vector<Script> scripts = built_in_scripts();
  const auto calls = trace_of("1 write pg_wal/00 (1 byte at 0); 'first'; 'last'");
  for (const Script& script : std::span(scripts).first(7)) {
    INFO(script.name);
    CHECK(missed(script.evidence, calls));
  }
}

}  // namespace
}  // namespace walcrash::postgres
