// What PostgreSQL's scenarios make of a trace and of a finding, on traces that are written out
// here.
#include <fmt/ranges.h>

#include "support/catch.h"
#include "walcrash/base/text.h"
#include "walcrash/postgres/cluster.h"
#include "walcrash/postgres/evidence.h"
#include "walcrash/postgres/known.h"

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
    if (parse_count(words[0])) {
      call = {.kind = std::string(words[1]),
              .path = std::string(words.back()),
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
      {'W', "2 write pg_wal/02"},
      {'A', "committed racer"},
      {'.', "waiting racer on ControlFile"},
      {'c', "checkpointed"},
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
      {"rfWAdc", false, 2},     // too late for ext4
      {"r..f..dcWA", true, 0},  // fenced
      {"r..fWAdc", true, 0},    // let go too early
      {"r..f.dcWA", false, 2},  // perhaps let go too early
      {"rdcWA", false, 1},
      {"rcWA", true, 0},  // the window never closes
      {"tWAfdc", false, 0},
      {"rAfdc", false, 0},
  }));
  INFO(letters);
  const std::optional<scenario::Miss> miss = missed_window(race_of(letters));
  CHECK(miss.has_value() != hit);
  CHECK(miss.value_or(scenario::Miss()).to_hold.size() == syncs_to_hold);
}

TEST_CASE("only the race itself is known in stock") {
  const std::string racer =
      "FATAL:  transaction \"racer\" was acknowledged as committed, and is missing";
  const auto [letters, calls_before, output, known] =
      GENERATE_COPY(table<std::string, std::uint32_t, std::string, bool>({
          {"rWAfdc", 3, "LOG:  redo done\n" + racer + "\n", true},
          {"lWAfdc", 4, racer, true},
          {"rWAfc", 3, racer, false},   // pg_wal is never synced
          {"rWAfcd", 3, racer, false},  // or only by a later checkpoint
          {"rWAfDc", 3, racer, false},  // or only by chance
          {"rWAfdc", 5, racer, false},  // the sync did not help
          {"tWAfdc", 3, racer, false},  // a new segment
          {"rWAfdc", 3, "PANIC:  could not locate a valid checkpoint record", false},
          {"rWAfdc", 3, racer + "; transaction \"z\" does not have exactly its two rows", false},
      }));
  INFO(letters << " " << output);
  const std::vector<Call> calls = race_of(letters);
  const result::Finding finding{
      .calls_before = calls_before, .lost = {{.call = calls[0]}}, .output = output};
  CHECK(known_recycling_race(calls, finding).has_value() == known);
}

TEST_CASE("a damaged state file is known only while it is being written") {
  const std::string start = "1 create pg_twophase/7; 1 write pg_twophase/7; ";
  const std::string refusal = "FATAL:  incorrect size of file \"pg_twophase/7\": 0 bytes";
  const auto [rest, lost, calls_before, output, known] =
      GENERATE_COPY(table<std::string, std::size_t, std::uint32_t, std::string, bool>({
          {"1 fsync pg_twophase/7", 1, 2, refusal, true},
          {"1 fsync pg_twophase", 1, 2, refusal, false},
          {"1 write global/pg_control; 1 fsync pg_twophase/7", 1, 2, refusal, false},
          {"1 fsync pg_twophase/7", 1, 3, refusal, false},
          {"1 fsync pg_twophase/7", 0, 2, refusal, false},
          {"1 fsync pg_twophase/7", 1, 2, "FATAL:  transaction \"straddler\" is missing", false},
      }));
  INFO(rest << " " << output);
  const std::vector<Call> calls = trace_of(start + rest);
  const result::Finding finding{
      .calls_before = calls_before, .lost = {{.call = calls[lost]}}, .output = output};
  CHECK(known_torn_state_file(calls, finding).has_value() == known);
}

TEST_CASE("a lost prepare is known only where recovery looked under the wrong epoch") {
  const auto calls =
      trace_of("1 create pg_twophase/7; 1 write pg_twophase/7; 1 fsync global/pg_control");
  const std::string lost = "FATAL:  transaction \"k\" was acknowledged as prepared, and is missing";
  const std::string both = "WARNING:  could not remove file \"pg_twophase/FFFFFFFF7\"\n" + lost;
  CHECK(known_wrong_epoch(calls, {.calls_before = 2, .output = both}));
  CHECK(!known_wrong_epoch(calls, {.calls_before = 2, .output = lost}));
  CHECK(!known_wrong_epoch(calls, {.calls_before = 3, .output = both}));
  CHECK(
      !known_wrong_epoch(calls, {.calls_before = 2, .lost = {{.call = calls[1]}}, .output = both}));
}

TEST_CASE("a segment must have been created by the backend that commits into it") {
  const auto trace = [](int creator) {
    return trace_of(
        fmt::format("5 write pg_wal/00; 5 write pg_wal/01; committed across;"
                    "{} rename pg_wal/xlogtemp.9 to pg_wal/02; committed creator in backend 17",
                    creator));
  };
  CHECK(!missed_creation(trace(17)));
  CHECK(missed_creation(trace(117)));
}

TEST_CASE("no scenario is content with a trace in which nothing of note happens") {
  const auto missed = GENERATE(&missed_commits, &missed_creation, &missed_recycling, &missed_window,
                               &missed_state_files, &missed_straddler, &missed_padding);
  CHECK(missed(trace_of("1 write pg_wal/00; committed first; committed last")));
}

TEST_CASE("the option --set becomes one line of configuration, and cannot open the server") {
  CHECK(configuration_line("WAL-Sync-Method=fsync") == "wal_sync_method = 'fsync'\n");
  CHECK(configuration_line("a.b = 'it's \\'") == "a.b = 'it''s \\\\'\n");
  for (const char* bad : {"fsync", "=off", "a b=c", "fsync=off\nport=1"}) {
    CHECK_THROWS_WITH(configuration_line(bad), test::Has("is not GUC=VALUE"));
  }
  CHECK_THROWS_WITH(configuration_line("Listen_Addresses=x"), test::Has("cannot be set"));
}

}  // namespace
}  // namespace walcrash::postgres
