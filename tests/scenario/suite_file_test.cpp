#include "walcrash/scenario/suite_file.h"

#include "support/catch.h"
#include "support/sandbox.h"

namespace walcrash::scenario {
namespace {

using Strings = std::vector<std::string>;
using test::Has;

constexpr std::string_view kStart = "[[scenario]]\nname = 'a'\nworkload = 'w'\n";

Scenario parse_one(std::string_view keys, const std::string& path = "s.toml") {
  return parse_suite(std::string(kStart).append(keys), path).at(0);
}

TEST_CASE("every option of run has a key") {
  const Scenario scenario = parse_one(R"(
    setup = "s"
    server = "serve"
    ready = "ping"
    server_setup = "fill"
    stop_signal = "KILL"
    server_timeout = 5
    user = "nobody"
    dir = "data"
    check = ["one", "two"]
    each = ["x", "y"]
    check_timeout = 2.5
    models = ["linux", "ext4"]
    ignore = "*.pid"
    sector = 512
    bound = 3
    no_prune = true
    keep-going = true
    accept = [{ fingerprint = "f00", reason = "harmless" }]
    crashes = 2
    time_limit = 30
    jobs = 3
    fail = ["write:log:EIO"]
    short = "write:log:1"
    kill = "rename:*"
    delay = "fsync:*:10"
    disk_full = 10_000_000_000
    faults = "each"
    races = false
    expect = "bounded")");
  const Settings& settings = scenario.settings;
  CHECK(scenario.setup == "s");
  CHECK(scenario.expect == result::Verdict::kBounded);
  CHECK(settings.recording.command == Strings{"sh", "-c", "w"});
  CHECK(settings.recording.directories == std::vector<std::string>{"data"});
  CHECK(settings.recording.ignore == Strings{"*.pid"});
  CHECK(settings.recording.faults.faults.size() == 4);
  CHECK(settings.recording.faults.disk_full == 10'000'000'000U);
  CHECK(settings.recording.server.command == "serve");
  CHECK(settings.recording.server.ready == "ping");
  CHECK(settings.recording.server.stop_signal == 9);
  CHECK(settings.recording.server.timeout() == 5);
  CHECK(settings.server_setup == "fill");
  CHECK(settings.user == "nobody");
  CHECK(settings.commands.checks == Strings{"one", "two"});
  CHECK(settings.commands.items == Strings{"x", "y"});
  CHECK(settings.commands.timeout_seconds == 2.5);
  CHECK(settings.models == Strings{"linux", "ext4"});
  CHECK(settings.search.sector == 512U);
  CHECK(settings.search.bound == 3U);
  CHECK(settings.search.accepted.at("f00") == "harmless");
  CHECK(settings.search.crashes == 2);
  CHECK(settings.search.jobs == 3);
  CHECK(settings.time_limit == 30);
  CHECK((!settings.search.prune && settings.search.keep_going));
  CHECK((settings.each_fault && !settings.races));
}

TEST_CASE("a scenario's keys replace the defaults, and those the command line's") {
  const auto scenarios = parse_suite(R"(
    [defaults]
    workload = "w"
    observe = "o"
    allow_rollback = true
    time_limit = 5
    [[scenario]]
    name = "plain"
    [[scenario]]
    name = "own"
    check = "c"
    models = "xfs")",
                                     "s.toml", {.models = {"ext4"}, .time_limit = 7});
  const Settings& plain = scenarios.at(0).settings;
  const Settings& own = scenarios.at(1).settings;
  CHECK((plain.commands.observe == "o" && plain.commands.allow_rollback));
  CHECK(plain.models == Strings{"ext4"});
  CHECK(plain.time_limit == 5);
  CHECK((!own.commands.observe && !own.commands.allow_rollback));
  CHECK(own.models == Strings{"xfs"});
}

TEST_CASE("files are found beside the suite") {
  const test::Sandbox box;
  box.write("items", "x\r\ny");
  box.write("mine.toml", "name = 'mine'\nsummary = 'Mine.'\nextends = 'linux'\n");
  const Scenario scenario =
      parse_one("check = 'c'\neach = 'items'\nmodels = ['mine.toml']", box.path("s.toml"));
  CHECK(scenario.settings.commands.items == Strings{"x", "y"});
  CHECK(scenario.settings.models == Strings{box.path("mine.toml")});
}

TEST_CASE("a script saved with CRLF and a byte order mark reaches sh without them") {
  const auto scenarios = parse_suite(
      "\xEF\xBB\xBF[[scenario]]\r\nname = 'a'\r\nworkload = '''\r\none\r\ntwo'''\r\n"
      "check = \"\"\"\r\nthree\r\nfour\"\"\"\r\n",
      "s.toml");
  CHECK(scenarios.at(0).settings.recording.command.back() == "one\ntwo");
  CHECK(scenarios.at(0).settings.commands.checks == Strings{"three\nfour"});
}

TEST_CASE("a mistake in a scenario is refused with its line") {
  const auto [keys, message] = GENERATE(table<std::string, std::string>({
      {"obsreve = 'o'", "s.toml:4: unknown key 'obsreve'; did you mean 'observe'?"},
      {"check = 'c'\nmodel = 'xfs'", "s.toml:5: unknown key 'model'; did you mean 'models'?"},
      {"", "s.toml:1: scenario 'a' needs either 'check' or 'observe'"},
      {"check = 'c'\nobserve = 'o'", "s.toml:1: scenario 'a' needs either"},
      {"check = 'c'\nallow_rollback = true", "s.toml:5: 'allow_rollback' needs 'observe'"},
      {"observe = ['o', 'p']", "s.toml:4: 'observe' takes one value"},
      {"check = 7", "s.toml:4: 'check'"},
      {"check = 'c'\nexpect = 'prooved'", "s.toml:5: unknown word 'prooved'"},
      {"check = 'c'\nmodels = ['linux',\n'ext5']", "s.toml:6: models: "},
      {"check = 'c'\nmodels = []", "s.toml:5: 'models' is empty"},
      {"check = 'c'\nsector = 500", "s.toml:5: sector: '500' is not a power of two"},
      {"check = 'c'\nraces = 'no'", "s.toml:5: 'races'"},
      {"check = 'c'\nfail = 'write'", "s.toml:5: fail: "},
      {"check = 'c'\ndir = 'a/../..'", "s.toml:5: 'dir' must be a path inside"},
      {"check = 'c'\ndir = '/tmp'", "s.toml:5: 'dir' must be a path inside"},
      {"check = 'c'\neach = []", "s.toml:5: 'each' is empty"},
      {"check = 'c'\naccept = ['f00']", "s.toml:5: 'accept' takes [{ fingerprint"},
      {"check = 'c'\naccept = [{ fingerprint = 'f00' }]", "reason"},
      {"check = 'c'\nno_prune = true\nno-prune = true", "s.toml:6: 'no_prune' is given twice"},
      {"check = 'c'\n" + std::string(kStart) + "check = 'c'", "s.toml:6: there are two scenarios"},
      {"check = 'c'\n[[scenario]]\nname = 'b'", "s.toml:5: scenario 'b' has no 'workload'"},
      {"check = 'c'\n[[scenarios]]", "s.toml:5: unknown key 'scenarios'"},
      {"check = 'c'\n[defaults]\nname = 'x'", "s.toml:6: a name cannot be a default"},
  }));
  CHECK_THROWS_WITH(parse_one(keys), Has(message));
}

TEST_CASE("a suite without scenarios is an error, not a success") {
  CHECK_THROWS_WITH(parse_suite("# nothing\n", "s.toml"), Has("s.toml has no [[scenario]]"));
}

}  // namespace
}  // namespace walcrash::scenario
