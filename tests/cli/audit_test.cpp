// `walcrash audit`, on real commands.
#include <fmt/ranges.h>

#include "cli/fixture.h"

namespace walcrash::test {
namespace {

constexpr int kSynced = 0;
constexpr int kInFlight = 1;

// The first model's audit.
report::Json audit_of(const Cli& cli, int status, std::string_view arguments) {
  const Outcome outcome = cli.sh(fmt::format("walcrash audit --json r.json {}", arguments));
  INFO(arguments << "\n" << outcome.out << outcome.err);
  REQUIRE(outcome.status == status);
  CHECK_THAT(outcome.out, Has("An audit is no proof."));
  return report::Json::parse(cli.read("r.json")).at("audits").at(0);
}

report::Json audit_of(int status, std::string_view options, std::string_view script) {
  return audit_of(Cli(), status, fmt::format("--dir d {} {}", options, workload(script)));
}

// As in "rename t to f: fsync .".
std::string in_flight_at(const report::Json& promise) {
  std::vector<std::string> sites;
  for (const report::Json& site : promise.at("in_flight")) {
    sites.push_back(site.at("first").at("text").get<std::string>() + ":");
    for (const report::Json& sync : site.at("syncs")) {
      sites.back() += " " +
                      (sync.at("call").is_null() ? "none" : sync.at("call").get<std::string>()) +
                      " " + sync.at("path").get<std::string>();
    }
  }
  return fmt::to_string(fmt::join(sites, "; "));
}

TEST_CASE("an audit names what is in flight, and the syncs that it names are enough") {
  const auto [script, expected, syncs] = GENERATE(table<std::string, std::string, std::string>({
      {"echo x >> f", "write f (2 bytes at 4): fsync f", "sync f"},
      {"chmod 600 f; sync -d f", "chmod f to 0600", "sync f"},
      {"echo x > t; sync t .; mv t f", "rename t to f: fsync .", "sync ."},
      {"mkdir a; sync .; mv f a; sync a", "rename f to a/f: fsync . fsync a", "sync ."},
      {"echo x >> f; mv f g; sync .", "write f (2 bytes at 4): fsync g", "sync g"},
      {"echo x >> f; rm f", "unlink f: fsync .", "sync ."},
  }));
  const report::Json audit = audit_of(kInFlight, "", script);
  REQUIRE(audit.at("open").size() == 1);
  CHECK(audit.at("open")[0].at("promise").at("kind") == "exit");
  CHECK(audit.at("open")[0].at("in_flight").size() == 1);
  CHECK_THAT(in_flight_at(audit.at("open")[0]), Has(expected));
  CHECK(audit_of(kSynced, "", script + "; " + syncs).at("open").empty());
}

TEST_CASE("an audit groups calls by their site, and marks by their sites") {
  const report::Json audit =
      audit_of(kInFlight, "",
               "for i in 1 2 3; do for w in a b; do echo $w >> f; done; echo $i; sync f; done; "
               "echo end");
  CHECK(audit.at("promises") == 5);
  CHECK(audit.at("open_promises") == 3);
  REQUIRE(audit.at("open").size() == 1);
  CHECK(audit.at("open")[0].at("repeats") == report::Json{7, 11});
  const report::Json& site = audit.at("open")[0].at("in_flight").at(0);
  CHECK(site.at("count") == 2);
  CHECK(site.at("forced_by").at("number") == 4);
}

TEST_CASE("an audit leaves out what no crash can show") {
  audit_of(kSynced, "", "mkdir a; echo x > a/t; rm -r a; sync .");
  // The new name is forced with its file, and hides the loss of the unlink.
  audit_of(kSynced, "--model btrfs", "rm f; echo x > f; sync f");
}

TEST_CASE("in an audit, a writer's mark promises only its own changes") {
  const std::string other = "(echo x >> f; echo > ../p; read _ < ../q; sync f; echo theirs) &";
  const std::string start = "mkfifo ../p ../q; " + other + " read _ < ../p; ";
  audit_of(kSynced, "", start + "echo x > g; sync g .; echo mine; echo > ../q; wait");
  audit_of(kInFlight, "", start + "echo all; echo > ../q; wait");
}

TEST_CASE("an audit names a rename that the model may put before its data") {
  const auto [model, before, early] = GENERATE(table<std::string, std::string, int>({
      {"linux", ":", 2},
      {"linux", "sync t1", 1},
      {"linux", "sync t1 t2", 0},
      {"ext4", ":", 2},
      {"ext4-journal", ":", 0},
      {"sequential", ":", 0},
  }));
  const report::Json renames =
      audit_of(kSynced, "--model " + model,
               "echo 1 > t1; echo 2 > t2; " + before + "; mv t1 a; mv t2 b; sync a b .")
          .at("early_renames");
  CHECK((renames.empty() ? 0 : renames.at(0).at("count").get<int>()) == early);
}

TEST_CASE("an audit names syncs that force nothing, but not the first of a move's two") {
  const report::Json idle =
      audit_of(kSynced, "", "mkdir a; sync .; mv f a; sync .; sync a; sync a/f").at("idle_syncs");
  REQUIRE(idle.size() == 1);
  CHECK(idle[0].at("first").at("text") == "fsync a/f");
  CHECK(idle[0].at("count") == 1);
}

TEST_CASE("an audit of a trace honours --model and --ignore") {
  const Cli cli;
  cli.record("mkdir logs; sync .; echo x > logs/a; echo new > t; sync t; mv t g; sync g");
  audit_of(cli, kInFlight, "trace --ignore logs");
  audit_of(cli, kInFlight, "trace --model ext4");
  CHECK(audit_of(cli, kSynced, "trace --model ext4 --ignore logs").at("ignored")[0] == "logs");
  audit_of(cli, kInFlight, "trace --model ext4 --model linux --ignore logs --junit j --html h");
  CHECK_THAT(cli.read("j"), Has("audit under linux") && Has("<failure"));
  CHECK_THAT(cli.read("h"), Has("rename t to g") && Has("no proof"));
}

TEST_CASE("an audit knows that no sync forces what a failed one gave up") {
  const Cli cli;
  cli.must("walcrash record --dir d -o trace --fail fsync:f:EIO:1 " +
           workload("printf new 1<> f; sync f; sync f"));
  CHECK_THAT(in_flight_at(audit_of(cli, kInFlight, "trace").at("open").at(0)), Has(": none f"));
}

TEST_CASE("an audit of a trace with a limit is bounded") {
  CHECK(audit_of(kBounded, "", "(echo x >> f; sync f; echo saved) | cat").at("outcome") ==
        "bounded");
}

TEST_CASE("an audit takes a trace or a workload") {
  const auto [arguments, message] = GENERATE(table<std::string, std::string>({
      {"", "give a trace, or --dir"},
      {"--dir d", "give a trace, or --dir"},
      {"-- true", "give a trace, or --dir"},
      {"trace --dir d", "takes no --dir"},
      {"trace -- true", "takes no WORKLOAD"},
      {"--dir d -- true", "changed nothing"},
  }));
  CHECK_THAT(Cli().expect(kError, "audit", arguments).err, Has(message));
}

}  // namespace
}  // namespace walcrash::test
