// Bugs that PostgreSQL has fixed, found from their SQL alone. The releases are conda-forge's, and
// are kept in $WALCRASH_TEST_RELEASES or else in /tmp/walcrash-conda.
#include <optional>

#include "postgres/run.h"
#include "walcrash/base/text.h"

namespace walcrash::test {
namespace {

struct Bug {
  std::string script;
  std::string broken;
  std::string fixed;
  std::string symptom;
  std::string options;
};

std::string bin_of(const Sandbox& box, const std::string& version) {
  return std::string(trim(box.must(fmt::format(
      R"(prefix=${{WALCRASH_TEST_RELEASES:-/tmp/walcrash-conda}}/postgresql-{0}
         [ -x "$prefix/bin/postgres" ] ||
           TMPDIR=/tmp micromamba create -q -y -p "$prefix" -c conda-forge postgresql={0} >&2
         echo "$prefix/bin")",
      version))));
}

void check_pair(const Bug& bug) {
  const Sandbox box;
  if (box.sh("command -v micromamba").status != 0) {
    WARN("SKIPPED: without micromamba there are no old releases of PostgreSQL");
    return;
  }
  const auto options = [&](const std::string& version) {
    return fmt::format(R"(--bin '{}' --sql "$SOURCE"/corpora/postgres/history/{}.sql {})",
                       bin_of(box, version), bug.script, bug.options);
  };
  CHECK_THAT(run_postgres(box, options(bug.broken), 1), Has(bug.symptom));
  run_postgres(box, options(bug.fixed), 0);
}

TEST_CASE("skipped WAL loses rows in 12.3, and not in 13.2", "[slow][history]") {
  check_pair({"skipped-wal", "12.3", "13.2", "table public.t has 0 rows", "--cover plug"});
}

TEST_CASE("each bug is found in its broken release, and not in its fixed one", "[.full][history]") {
  check_pair(GENERATE(values<Bug>({
      {"database-version", "15.5", "15.6", "PG_VERSION", "--time-limit 7200"},
      {"empty-table", "15.3", "15.4", "could not open file"},
      {"skipped-wal", "12.3", "13.2", "table public.t has 0 rows"},
      {"prepared-twice", "15.3", "15.4", "twophase"},
      {"prepared-promotion", "14.5", "14.12", "has already been removed"},
      {"fsync-retried", "10.6", "11.3", "failed-sync", "--fail 'fsync:base/*/16384:EIO'"},
      {"truncation-checkpoint", "15.10", "15.11", "ftruncate", "--races --cover plug"},
  })));
}

TEST_CASE("a segment that is recycled by link is overwritten after a crash", "[.full][history]") {
  const Sandbox box;
  run_postgres(box, "--scenario recycle --cover edges --bin " + bin_of(box, "12.3"), 1);
  CHECK(faults_found(box) == "recycle-link\n");
}

TEST_CASE("virtual columns and a login trigger are no false alarm in 18", "[.full][history]") {
  const Sandbox box;
  box.write("a.sql", R"(CREATE TABLE t (a int, b int GENERATED ALWAYS AS (1 / a) VIRTUAL);
    CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS
      'BEGIN INSERT INTO public.t (a) VALUES (1); END';
    CREATE EVENT TRIGGER note ON login EXECUTE FUNCTION note();
    -- walcrash: record
    INSERT INTO t (a) VALUES (0);
  )");
  run_postgres(box, "--sql a.sql --cover plug --bin " + bin_of(box, "18.6"), 0);
}

TEST_CASE("the recycling race is one finding, by link or by rename", "[.full][history]") {
  const Sandbox box;
  CHECK_THAT(
      box.must(fmt::format(
          "walcrash vet postgres --baseline {} --patched {} --scenario recycle-race --sector 4096",
          bin_of(box, "15.5"), bin_of(box, "15.18"))),
      Has("0 new findings, 0 fixed, 1 unchanged"));
}

}  // namespace
}  // namespace walcrash::test
