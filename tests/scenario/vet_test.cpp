#include "walcrash/vet/vet.h"

#include <fmt/format.h>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/text.h"
#include "walcrash/report/json.h"
#include "walcrash/report/vet.h"
#include "walcrash/vet/sequence.h"

namespace walcrash::scenario {
namespace {

using result::Finding;
using result::Verdict;
using test::Has;
using Side = result::SequenceLine::Side;
using Strings = std::vector<std::string>;

Outcome with(std::vector<Finding> findings, Strings limits = {}) {
  result::Result result{.name = "s",
                        .model = "linux",
                        .scope = {.covered = result::Rung::kAll},
                        .violations = std::move(findings)};
  for (std::string& limit : limits) result.scope.limits.push_back({.text = std::move(limit)});
  decide(result);
  return {{.name = "s", .results = {result}}};
}

// A clean run, and then one with a delay that has the findings.
Outcome with_delay(std::vector<Finding> findings) {
  Outcome outcome = with({});
  outcome.results.push_back(with(std::move(findings)).results[0]);
  outcome.results[1].name = "s, --delay fsync:.:1500";
  return outcome;
}

Outcome at_edges(Outcome outcome) {
  result::Scope& scope = outcome.results[0].scope;
  scope.cover = scope.covered = result::Rung::kEdges;
  decide(outcome.results[0]);
  return outcome;
}

std::vector<result::Call> calls(std::string_view text) {
  std::vector<result::Call> all;
  for (const std::string_view call : split(text, ',')) {
    const auto words = split(call, ' ');
    all.push_back({.kind = std::string(words.at(0)), .path = std::string(words.at(1))});
  }
  return all;
}

TEST_CASE("findings are matched by their identity, and excuse only themselves") {
  const Finding a{.fingerprint = "1", .cause = "a", .lost = {{}}};
  const Finding moved_a{.fingerprint = "1", .cause = "a", .calls_before = 9, .lost = {{}}};
  const Finding later_a{.fingerprint = "2", .cause = "a", .lost = {{}}};
  const Finding known_a{.fingerprint = "1", .cause = "a", .lost = {{}}, .accepted = "known"};
  const Finding b{.fingerprint = "3", .cause = "b", .lost = {{}}};
  const Finding known_b{.fingerprint = "3", .cause = "b", .lost = {{}}, .accepted = "known"};
  const Finding hiding{.fingerprint = "4", .cause = "h"};
  const auto [baseline, patched, changes, verdict] =
      GENERATE_COPY(table<Outcome, Outcome, std::string, Verdict>({
          {with({}), with({}), "", Verdict::kProved},
          {with({a}), with({moved_a}), "unchanged a;", Verdict::kProved},
          {with({a}), with({b}), "new b;fixed a;", Verdict::kViolation},
          {with({a}), with({a, b}), "new b;unchanged a;", Verdict::kViolation},
          {with({known_a}), with({known_a}), "unchanged a;", Verdict::kProved},
          {with({known_a}), with({a}), "new a;", Verdict::kViolation},
          {with({known_a}), with({later_a}), "new a;", Verdict::kViolation},
          {with({}), with({known_a}), "new a;", Verdict::kViolation},
          {with({a}), with({}, {"time"}), "not reached a;", Verdict::kBounded},
          {with({a}), with({a}, {"time"}), "unchanged a;", Verdict::kBounded},
          {with({}, {"time"}), with({}), "", Verdict::kProved},
          {with({a}), with({later_a}), "new a;fixed a;", Verdict::kViolation},
          {with({known_a}), with({known_b}), "unchanged b;", Verdict::kProved},
          {with_delay({a}), with_delay({a}), "unchanged a;", Verdict::kProved},
          {with_delay({a}), with({a}), "new a;", Verdict::kViolation},
          {with({a}), with_delay({a}), "unchanged a;", Verdict::kProved},
          {with({a, hiding}), with({hiding}), "unchanged h;not reached a;", Verdict::kBounded},
          {with({a}), with({hiding}), "new h;not reached a;", Verdict::kViolation},
          {with({hiding}), with({}), "fixed h;", Verdict::kProved},
          {at_edges(with({a})), at_edges(with({a})), "unchanged a;", Verdict::kCovered},
      }));
  const result::Review review{.scenarios = {vet::compare(baseline, patched)}};
  std::string found;
  for (const result::FindingChange& change : review.scenarios[0].findings) {
    found += fmt::format("{} {};", status_name(change.status), change.finding.cause);
  }
  CHECK(found == changes);
  CHECK(verdict_of(review) == verdict);
}

TEST_CASE("sequences are compared with their numbers masked and their repeats folded") {
  const auto serial =
      calls("write a,write b,rename s/1,fsync s,rename s/2,fsync s,write c,write d");
  const auto batched = calls("write a,write b,rename s/7,rename s/8,fsync s,write c,write d");
  CHECK(vet::compare_sequences(serial, batched) ==
        std::vector<result::SequenceLine>{
            {Side::kBoth, "write b"},
            {Side::kBaseline, "2 x (rename s/#, fsync s)"},
            {Side::kPatched, "2 x rename s/#"},
            {Side::kPatched, "fsync s"},
            {Side::kBoth, "write c"},
        });
  CHECK(vet::compare_sequences(calls("write log.1"), calls("write log.2")).empty());
  const auto counts = vet::compare_counts(serial, batched);
  REQUIRE(counts.size() == 1);
  CHECK(counts[0].call == "fsync s");
  CHECK(counts[0].count == result::Builds<std::uint64_t>{2, 1});
}

TEST_CASE("a review fits a mail and stays text, whatever it has to say") {
  const std::string nasty = "<b>|*x*\x1b[31m\xff```\n" + std::string(200, 'w');
  const std::string argument = std::string(90, 'a') + " it's " + std::string(90, 'b');
  Outcome patched =
      with({{.cause = nasty,
             .output = nasty,
             .replay = "printf %s " + shell_quote(argument) + " " + std::string(99, 'c')}});
  patched.name = nasty;
  patched.calls = {{.kind = "write", .path = nasty}};
  const result::Review review{{nasty, nasty}, {vet::compare(with({}), patched)}};

  const std::string mail = report::mail(review);
  for (const std::string_view line : lines_of(mail)) {
    CHECK(report::columns(line) <= report::kMailWidth);
    CHECK(line.find_first_of("\x1b\xff") == std::string_view::npos);
  }
  const std::size_t command = mail.find("printf");
  CHECK(test::Sandbox().must(mail.substr(command, mail.find("\n  id") - command)) ==
        argument + std::string(99, 'c'));
  CHECK_THAT(report::markdown(review), !Has("### <b>") && !Has("\x1b") && Has("````diff\n"));
}

TEST_CASE("vet runs a suite on two builds") {
  const test::Sandbox box;
  box.write("careful", "echo new > t && sync t && mv t f && sync f && sync .");
  box.write("lean", "echo new > t && sync t && mv t f && sync .");
  box.write("hasty", "echo new > t && sync t && mv t f");
  box.write("broken", "exit 1");
  box.write("s.toml",
            "[[scenario]]\nname = 'replace'\nsetup = 'test -f $WALCRASH_BUILD && echo old > f'\n"
            "workload = 'sh $WALCRASH_BUILD'\nobserve = 'test -f $WALCRASH_BUILD && cat f'\n");
  const auto [builds, status, text] = GENERATE(table<std::string, int, std::string>({
      {"careful --patched lean", 0, "3 -> 2"},
      {"lean --patched hasty", 1, "1 new finding, 0 fixed, 0 unchanged"},
      {"hasty --patched lean", 0, "0 new findings, 1 fixed, 0 unchanged"},
      {"hasty --patched hasty", 0, "0 new findings, 0 fixed, 1 unchanged"},
      {"careful --patched lean --markdown", 0, "\n- fsync f\n"},
      {"lean --patched lean --time-limit 0.000001", 3, "only bounded"},
      {"lean --patched broken", 2, "on the patched build: the workload failed"},
  }));
  const test::Outcome outcome = box.sh("walcrash vet s.toml --json out.json --baseline " + builds);
  INFO(builds << "\n" << outcome.err);
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.out, Has(text));
  const auto json = report::Json::parse(box.read("out.json"));
  CHECK(json.at("new").size() == (status == 1 ? 1 : 0));
  CHECK((json.at("verdict").get<std::string>() == "proved") == (status == 0));
}

TEST_CASE("no old finding lets a worse build pass") {
  const auto [baseline, patched, check, options,
              status] = GENERATE(table<std::string, std::string, std::string, std::string, int>({
      {"echo new > t && sync t && mv t f || exit; sync .; echo saved",
       "echo new > t && sync t && mv t f || exit; echo saved",
       "[ ! -s $WALCRASH_MARKS ] || grep -qx new f", "--faults each", 1},
      {"rm f; sync .; echo new > t; sync t; mv t f; sync .",
       "rm f; sync .; echo junk > t; sync t; mv t f; sync .", "grep -qsx -e old -e new f", "", 1},
      {"rm f; echo new > t; sync t; mv t f; sync .", "rm f; echo new > t; sync t; mv t f; sync .",
       "grep -qsx -e old -e new f", "", 3},
  }));
  const test::Sandbox box;
  box.write("a", baseline);
  box.write("b", patched);
  box.write("s.toml",
            "[[scenario]]\nname = 's'\nsetup = 'echo old > f'\nworkload = 'sh "
            "$WALCRASH_BUILD'\ncheck = '" +
                check + "'");
  const test::Outcome outcome = box.sh("walcrash vet s.toml --baseline a --patched b " + options);
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == status);
  if (options.empty()) CHECK_THAT(outcome.out, Has(" 0 fixed"));
}

TEST_CASE("vet refuses a build that does not exist") {
  const test::Sandbox box;
  box.write("s.toml", "[[scenario]]\nname = 'a'\nworkload = 'touch f'\ncheck = 'ls'\n");
  for (const std::string builds :
       {". --patched builds/pached", "stock --patched .", "stock --patched patched"}) {
    const test::Outcome outcome = box.sh("walcrash vet s.toml --baseline " + builds);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, Has("does not exist"));
  }
}

TEST_CASE("a review shows the warnings of both builds") {
  Outcome baseline = with({});
  Outcome patched = with({});
  baseline.results[0].scope.warnings = {"Old."};
  patched.results[0].scope.warnings = {"New."};
  CHECK_THAT(report::mail({.scenarios = {vet::compare(baseline, patched)}}),
             Has("baseline warning: Old.") && Has("patched warning: New."));
}

}  // namespace
}  // namespace walcrash::scenario
