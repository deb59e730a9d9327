// Real storage engines under load, by the suites in corpora/suites.
#include "support/catch.h"
#include "support/sandbox.h"

namespace walcrash::test {
namespace {

// Returns the most checker runs that a scenario named "no-sync" took to find its violation.
int run_suite(const std::string& arguments) {
  const Sandbox box;
  const Outcome outcome =
      box.sh("walcrash suite --json r.json \"$SOURCE\"/corpora/suites/" + arguments);
  INFO(outcome.out << outcome.err);
  REQUIRE(outcome.status == 0);
  return std::stoi(box.must(
      R"(jq '[.results[] | select(.name | endswith("no-sync")).checker_runs] | max' r.json)"));
}

TEST_CASE("200 commits without syncs are a violation within 30 checker runs") {
  CHECK(run_suite("sqlite-load.toml --only wal-no-sync") <= 30);
}

TEST_CASE("engines with 200 writes finish edges, and fail soon without their syncs", "[.full]") {
  const std::string suite = GENERATE("sqlite-load.toml", "redis-load.toml", "leveldb.toml");
  INFO(suite);
  CHECK(run_suite(suite) <= 30);
}

TEST_CASE("PostgreSQL, as any other server, keeps its commits only with its syncs", "[.full]") {
  const Outcome outcome = Sandbox().sh(R"sh(
      PATH=$(ls -d /usr/lib/postgresql/*/bin | tail -n 1):$PATH
      [ $(id -u) != 0 ] || user='--user nobody'
      walcrash suite "$SOURCE"/corpora/suites/postgres.toml --jobs 2 $user)sh");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
}

}  // namespace
}  // namespace walcrash::test
