// The verbs of the built-in log, and the log on the real kernel.
#include <algorithm>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/text.h"
#include "walcrash/record/record.h"
#include "walcrash/report/json.h"
#include "walcrash/trace/describe.h"
#include "walcrash/wal/log/run.h"

namespace walcrash::wal {
namespace {

using report::Json;
using test::Has;

std::string set_options(const std::string& strategy) {
  std::string options;
  for (const std::string& one : assignments(parse_strategy(strategy))) options += " --set " + one;
  return options;
}

// Each event with its system call and its data; the two sides word their faults differently.
std::string listing(const trace::Trace& trace) {
  const auto descriptions = trace::describe_all(trace);
  std::string out;
  for (std::size_t i = 0; i < trace.events.size(); ++i) {
    const auto id = id_at<trace::EventId>(i);
    const trace::Action& action = trace.events[id].action;
    if (std::holds_alternative<trace::Injected>(action)) continue;
    if (!std::holds_alternative<trace::Exit>(action)) out += trace.names[trace.events[id].call];
    out += ": " + descriptions[id].text;
    if (const auto* write = std::get_if<trace::Write>(&action)) {
      out += fmt::format(" {:x}", hash_bytes(trace.payloads->text(write->data)));
    }
    out += "\n";
  }
  return out;
}

}  // namespace

TEST_CASE("the log makes the same trace on the kernel as on the fake filesystem") {
  using trace::Fault;
  const auto [strategy, faults] = GENERATE(table<std::string, trace::FaultPlan>({
      {"defaults", {}},
      {"recycle=batched fence=none sync=open_datasync blocks=4 init=write", {}},
      {"recycle=lean fence=writer-sync sync=open_sync init=fallocate twophase=at-prepare", {}},
      {"recycle=off sync=fsync init=sparse twophase_file=in-place concurrent=off", {}},
      {"init=append segment_size=8193", {}},
      {"defaults", {{trace::parse_fault(Fault::Kind::kShort, "write:new.tmp:9000")}}},
      {"defaults", {{trace::parse_fault(Fault::Kind::kFail, "fsync:control:EIO")}}},
      {"init=sparse", {.disk_full = 16384}},
  }));
  CAPTURE(strategy);
  const test::Sandbox box;
  box.must("walcrash wal init d" + set_options(strategy));
  const std::string program(trim(box.must("command -v walcrash")));
  const record::Recorded real = record::record({
      .directories = {box.path("d")},
      .command = {"sh", "-c", "exec \"$0\" wal write d" + set_options(strategy), program},
      .working_directory = box.path(),
      .environment = {"ASAN_OPTIONS=detect_leaks=0"},  // the leak checker cannot run under ptrace
      .faults = faults,
      .quiet = true,
  });
  Runner runner(parse_strategy(strategy), standard_workload());
  CHECK(listing(real.trace) == listing(*runner.record(runner.racing_schedule(), faults).trace));
}

TEST_CASE("wal check holds a real directory against the marks") {
  const test::Sandbox box;
  box.must("walcrash wal init d && cp -r d fresh && walcrash wal write d > marks && cp -r d done");
  box.must("WALCRASH_MARKS=marks walcrash wal check d && walcrash wal check fresh");
  const auto [damage, complaint] = GENERATE(table<std::string, std::string>({
      {"rm -r done && mv fresh done", "two-phase: the acknowledged prepare 5 is lost"},
      {"rm done/wal/00000005", "renames: "},
      {"ln done/wal/00000006 done/wal/00000001", "renames: the file of wal/00000001 is under 2"},
      {"truncate -s 100 done/wal/00000007", "segments: the preallocated segment wal/00000007"},
      {"echo x >> done/twophase/00000005", "the state file twophase/00000005 is damaged"},
      {": > done/control", "the control file is damaged"},
  }));
  const test::Outcome outcome = box.sh(damage + " && WALCRASH_MARKS=marks walcrash wal check done");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, Has(complaint));
}

TEST_CASE("run finds in the real programs what verify finds", "[slow]") {
  const auto [strategy, status] =
      GENERATE(table<std::string, int>({{"segments=2", 0}, {"segments=2 fence=none", 1}}));
  const test::Outcome outcome =
      test::Sandbox().sh(fmt::format("walcrash wal init d{0} && walcrash run --dir d --sector 4096 "
                                     "--check 'walcrash wal check .{0}' -- walcrash wal write d{0}",
                                     set_options(strategy)));
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == status);
}

TEST_CASE("a finding of verify comes with commands that work") {
  const test::Sandbox box;
  CHECK(box.sh("walcrash verify --set fence=none --json r.json").status == 1);
  const Json finding = Json::parse(box.read("r.json")).at("results").at(0).at("violations").at(0);
  box.must(finding.at("replay").get<std::string>() + " && test -f crash-*/wal/00000000");
  const std::string& hint = finding.at("hints").back().get<std::string>();
  const test::Outcome again = box.sh(hint.substr(hint.find("walcrash verify")));
  CHECK(again.status == 1);
  CHECK_THAT(again.out, Has("the acknowledged commit 13 is lost") && Has("segments.cpp:"));
}

TEST_CASE("the verbs say what they covered, and refuse what makes no sense") {
  const auto [command, status, text] = GENERATE(table<std::string, int, std::string>({
      {"verify --preemptions 1", 0, "1 preemption"},
      {"verify --set concurrent=off", 0, "segments, renames and two-phase"},
      {"verify --set init=sparse --disk-full 8192", 0, "stopped inside a commit"},
      {"verify --disk-full 8192", 0, "stopped while creating a segment"},
      {"verify --preemptions 0 --kill rename:00000001", 0, "--kill rename:00000001"},
      {"verify --preemptions 0 --faults each", 0, "stopped while recycling"},
      {"verify --preemptions 0 --fail unlink:control:EIO", 2, "never fired"},
      {"verify --set fense=none", 2, "did you mean 'fence'?"},
      {"verify --matrix --set fence=none", 2,
       "--matrix has its own strategies, workload and faults, so it takes no --set"},
      {"wal write .", 2, "holds no log"},
      {"wal init d && walcrash wal init d", 2, "not empty"},
      {"wal init d && walcrash wal write d --set blocks=8", 2, "the same --set"},
      {"bench missing", 2, "missing"},
  }));
  const test::Outcome outcome = test::Sandbox().sh("walcrash " + command + " 2>&1");
  CAPTURE(command);
  std::string one_line;
  for (const std::string_view line : lines_of(outcome.out)) (one_line += " ") += trim(line);
  CHECK(outcome.status == status);
  CHECK_THAT(one_line, Has(text));
}

TEST_CASE("every cell of the matrix is as the corpus expects", "[slow]") {
  const test::Sandbox box;
  const test::Outcome outcome = box.sh("walcrash verify --matrix --json m.json");
  INFO(outcome.out << outcome.err);
  REQUIRE(outcome.status == 0);
  const Json document = Json::parse(box.read("m.json"));
  for (const Json& cell : document.at("results")) {
    REQUIRE(cell.at("verdict") == cell.at("expected"));
  }
  // The manual shows these very tables.
  const std::string manual = read_file(test::source_path("docs/strategies.md"));
  for (const std::string_view line : lines_of(outcome.out)) {
    if (line.find("  ") != std::string_view::npos && !line.starts_with(' '))
      CHECK_THAT(manual, Has(std::string(line)));
  }
}

TEST_CASE("bench times every choice, and names only a proved strategy", "[slow]") {
  const test::Sandbox box;
  const std::string out = box.must(
      "mkdir d && walcrash bench d --model legacy-fdatasync --repeats 2 --segments 8 "
      "--segment-size 65536 --preemptions 0 --json b.json && rmdir d");
  const Json document = Json::parse(box.read("b.json"));
  const auto whole = std::ranges::count(document.at("timings"), Json("whole"),
                                        [](const Json& one) { return one.at("task"); });
  CHECK(whole > 0);
  CHECK(std::ssize(document.at("timings")) == 5 + 5 + 28 + 3 + 2 + 2 + whole);
  for (const Json& timing : document.at("timings")) {
    CHECK(timing.at("seconds").size() == 2);
    CHECK(timing.at("median").get<double>() > 0);
  }
  CHECK(document.at("timings").at(3).at("verdict") == Json("violation"));  // sparse
  const std::string init = document.at("fastest").at(0).get<std::string>();
  CHECK((init == "init=pwritev" || init == "init=write"));
  // Two tries cannot tell any two apart.
  CHECK_THAT(out, Has(document.at("tied").empty() ? "The fastest" : "A tie") && Has(init));
}

}  // namespace walcrash::wal
