// --races, and the gate under it.
#include <algorithm>

#include "cli/fixture.h"

namespace walcrash::test {
namespace {

constexpr std::string_view kLogHasNew = R"(--check '[ ! -s "$WALCRASH_MARKS" ] || grep -q new g' )";

// In the first run the writer always loses the race, so only a window can show it.
std::string rename_race(std::string_view sync, std::string_view fence) {
  return fmt::format(R"((mv f g; {}) &
      until [ -e g ]; do sleep 0.01; done
      [ -e ../first ] || {{ wait; : > ../first; }}
      {} echo new >> g; sync g; echo saved; wait)",
                     sync, fence);
}

// One thread persists, and the other answers after `wait`.
std::string threaded_server(const Cli& cli, std::string_view wait) {
  cli.write("server.py", fmt::format(R"(import os, threading, time
log = os.open("f", os.O_WRONLY)
done = threading.Event()
def persist():
    os.write(log, b"new\n")
    os.fsync(log)
    done.set()
threading.Thread(target=persist).start()
if not os.path.exists("../first"):
    done.wait()
    open("../first", "w")
{}
os.write(1, b"saved\n")
)",
                                     wait));
  return "exec ${PYTHON3:-/usr/bin/python3} -I -S ../server.py";
}

constexpr std::string_view kRacesOnF =
    R"(--races --check '[ ! -s "$WALCRASH_MARKS" ] || grep -q new f')";

TEST_CASE("a process overtakes a sync of any kind, unless it waits for it") {
  const std::string sync = GENERATE("sync .", "sync", "sync -f .");
  const std::string options = std::string(kLogHasNew) + "--races";
  const Report report = Cli().run(kViolation, options, rename_race(sync, ""));
  CHECK(report.results().at(0).at("verdict") == "proved");
  CHECK(report.lost() == "rename f to g");
  CHECK(Cli().run(kProved, options, rename_race(sync, "wait;")).results().size() > 1);
}

TEST_CASE("a thread that answers before another has synced is found", "[slow]") {
  const std::string wait = GENERATE("time.sleep(0.05)", "done.wait(0.5)");
  const Cli cli;
  const Report report = cli.run(kViolation, kRacesOnF, threaded_server(cli, wait));
  CHECK(report.results().at(0).at("verdict") == "proved");
  const report::Json& schedule = report.finding().at("schedule");
  CHECK(schedule.at("held").at("text") == "fsync f");
  CHECK(schedule.at("inside").back().at("text") == "mark \"saved\"");
  CHECK_THAT(report.out, Has("held") && Has("inside"));
}

TEST_CASE("a gate that everything waits or spins behind opens by itself", "[slow]") {
  const auto [wait, until] = GENERATE(table<std::string, std::string>({
      {"done.wait()", "every other thread was waiting"},
      {"while not done.is_set(): time.sleep(0.001)", "poll, spin or work on"},
  }));
  const Cli cli;
  const Report report = cli.run(kProved, kRacesOnF, threaded_server(cli, wait));
  const report::Json& window = report.results().at(1).at("scope").at("windows").at(0);
  CHECK(window.at("held").at("text") == "fsync f");
  CHECK(window.at("calls_inside") == 0);
  CHECK_THAT(window.at("until").get<std::string>(), Has(until));
}

TEST_CASE("a window's trace shows its finding with no race") {
  const Cli cli;
  const Report found =
      cli.run(kViolation, std::string(kLogHasNew) + "--races -o t", rename_race("sync .", ""));
  const std::string replay = found.finding().at("replay");
  cli.must(replay);
  CHECK(cli.must("ls crash-*/") == "f\n");
  const std::string trace = replay.substr(replay.find("t."), 3);
  const Report again = cli.expect(kViolation, "check", trace + " " + std::string(kLogHasNew));
  CHECK(again.finding().at("fingerprint") == found.finding().at("fingerprint"));
  CHECK(again.finding().at("schedule") == found.finding().at("schedule"));
}

TEST_CASE("a program with one thread has no window") {
  const Report report = Cli().run(kProved, "--check 'ls' --races", "echo new > g");
  CHECK(report.results().size() == 1);
  CHECK_THAT(report.out, Has("added no run"));
}

}  // namespace
}  // namespace walcrash::test
