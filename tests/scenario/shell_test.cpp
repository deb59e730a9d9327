// Nothing that a setup or a service starts outlives it.
#include "walcrash/scenario/shell.h"

#include "support/catch.h"
#include "support/sandbox.h"

namespace walcrash::scenario {
namespace {

// A daemon in a session of its own, with a child in another. Both write their ids to `pids`.
constexpr std::string_view kDaemon = R"sh(
  : > pids
  (setsid sh -c 'setsid sleep 999 & printf "%s\n" $$ $! > pids; wait' &) > /dev/null 2>&1
  until [ -s pids ]; do sleep 0.01; done
)sh";

std::string survivors(const test::Sandbox& box) {
  CHECK(box.must("wc -l < pids") == "2\n");
  return box.must("for pid in $(cat pids); do ! kill -9 $pid 2> /dev/null || echo $pid; done");
}

TEST_CASE("a daemon ends with the setup that started it, even if it ignores SIGTERM") {
  const test::Sandbox box;
  const std::string prefix = GENERATE("", "trap '' TERM");
  Shell setup("the setup", prefix + std::string(kDaemon), box.path(), {});
  setup.finish({});
  CHECK(survivors(box).empty());
}

TEST_CASE("a service is asked to end, and its daemons end with it") {
  const test::Sandbox box;
  {
    const std::string serve = "trap ': > asked; exit' TERM; echo ready; sleep 999 & wait";
    Shell service("the service", std::string(kDaemon) + serve, box.path(), {});
    service.await_line("ready", {});
    box.must("kill -0 $(cat pids)");
  }
  CHECK(survivors(box).empty());
  box.must("[ -e asked ]");
}

TEST_CASE("a setup's daemons end when walcrash is killed") {
  const test::Sandbox box;
  box.write("s.toml",
            "[[scenario]]\nname = 'a'\nworkload = 'true'\ncheck = 'true'\n"
            "setup = 'cd \"$WALCRASH_SUITE_DIR\"; . ./setup'");
  box.write("setup", std::string(kDaemon) + "sleep 999");
  box.must(R"sh(walcrash suite s.toml & until [ -s pids ] || ! kill -0 $!; do sleep 0.01; done
    kill -9 $!
    for pid in $(cat pids); do
      for try in $(seq 3000); do kill -0 $pid 2> /dev/null || break; sleep 0.02; done
    done)sh");
  CHECK(survivors(box).empty());
}

}  // namespace
}  // namespace walcrash::scenario
