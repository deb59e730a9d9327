// Several directories under test, each a filesystem of its own.
#include "cli/fixture.h"

namespace walcrash::test {
namespace {

// The page f lies in d, and its log in wal. A new page needs its record.
class TwoDisks : public Cli {
 public:
  TwoDisks() { must("mkdir wal && echo old > wal/log"); }

  Report judge(int status, std::string_view options, std::string_view script) const {
    must("echo old | tee d/f > wal/log");
    return run(status, fmt::format("--dir wal --sector 4096 --check {} {}", kRule, options),
               script);
  }

  static constexpr std::string_view kRule = "'grep -q old f || grep -q new ../wal/log'";
};

std::string with_sync(std::string_view sync) {
  return fmt::format("echo new 1<> ../wal/log; {}; echo new 1<> f", sync);
}

TEST_CASE("a page may reach its disk before its log record reaches another") {
  const TwoDisks disks;
  const Report report = disks.judge(kViolation, "--model sequential", with_sync("true"));
  CHECK(report.lost() == "write ../wal/log (4 bytes at 0)");
  CHECK_THAT(report.out, Has("fsync ../wal/log after call 1") && Has("a filesystem of its own"));
  disks.judge(kProved, "--model sequential --model posix", with_sync("sync ../wal/log"));
  // On one disk the order is enough.
  disks.must("echo old | tee d/f > d/log");
  disks.run(kProved, "--model sequential --check 'grep -q old f || grep -q new log'",
            "echo new 1<> log; echo new 1<> f");
}

TEST_CASE("a sync forces nothing in another directory, unless it is of all filesystems") {
  const TwoDisks disks;
  const std::string options = "--model sequential --ignore spool";
  disks.must("mkdir wal/spool");
  for (const char* sync : {"sync f .", "sync -f f", "sync -f .."}) {
    INFO(sync);
    disks.judge(kViolation, options, with_sync(sync));
  }
  for (const char* sync : {"sync -f ../wal", "sync -f ../wal/spool", "sync"}) {
    INFO(sync);
    disks.judge(kProved, options, with_sync(sync));
  }
}

TEST_CASE("a rename or a link between directories is answered as by two filesystems") {
  const TwoDisks disks;
  const Report report = disks.run(
      kViolation, R"(--dir wal --model sequential --check 'test -s f -o -s "$WALCRASH_DIR_2/f"')",
      "! ln f ../wal/g 2> /dev/null && mv f ../wal");
  CHECK_THAT(report.out, Has("../wal/g got EXDEV"));
  CHECK_THAT(disks.run(kError, "--dir wal --check true", "ln ../wal/f f").err, Has("got EXDEV"));
  disks.run(kProved, "--dir wal --check '! ln ../wal/f g && mv ../wal/f g && test -s g'",
            ": > new");
}

TEST_CASE("directories that cannot be filesystems of their own are refused") {
  const TwoDisks disks;
  disks.must("mkdir d/sub other; ln -s d alias; ln d/f other/g");
  for (const auto& [options, message] : std::vector<std::pair<std::string, std::string>>{
           {"--dir d/", "given twice"},
           {"--dir alias", "given twice"},
           {"--dir d/sub", "lies in"},
           {"--dir other", "other/g is also in"},
           {"--dir none", "none"},
           {"--dir wal -o wal/trace", "lies under the directory under test"},
           {"--dir wal --check \"cat $PWD/wal/log\"", "reaches into the live directory"}}) {
    INFO(options);
    CHECK_THAT(disks.run(kError, options + " --check 'cat f'", "echo new > f").err, Has(message));
  }
  CHECK_THAT(disks.sh("walcrash import strace log --dir d --dir wal --before d -o t").err,
             Has("for one directory"));
}

TEST_CASE("a trace holds every directory, and replay rebuilds them as they lay") {
  const TwoDisks disks;
  disks.must("mkdir -p far/away; echo old > far/away/g; ln -s \"$PWD/wal\" d/link");
  disks.must("walcrash record --dir d --dir wal --dir far/away -o trace " +
             workload(with_sync("true")) + "; rm -r d wal far");
  CHECK_THAT(disks.must("walcrash show trace"), Has("far/away\n") && Has("write ../wal/log"));
  const Report report = disks.expect(
      kViolation, "check",
      R"(trace --check 'cat "$WALCRASH_DIR_3/g" && grep -q old f || grep -q new link/log')");
  CHECK_THAT(disks.must(report.finding().at("replay").get<std::string>()), Has("WALCRASH_DIR_3="));
  CHECK(disks.must("cd crash-*/d && cat f link/log ../wal/log ../far/away/g") ==
        "new\nold\nold\nold\n");
}

TEST_CASE("globs and faults name the files of other directories as reports do") {
  const TwoDisks disks;
  disks.judge(kViolation, "--ignore '.*'", with_sync("true"));
  CHECK_THAT(
      disks.judge(kViolation, "--fail fsync:../wal/log:EIO", with_sync("sync ../wal/log")).out,
      Has("fsync ../wal/log failed"));
  CHECK(disks.judge(kViolation, "--ignore '../wal/l*'", with_sync("sync")).lost().empty());
  // Each disk has room for one block.
  disks.run(kProved, "--dir wal --disk-full 4096 --check 'cat f'",
            "echo > a && echo > ../wal/a && ! echo > b && : > done");
  CHECK(disks.exists("d/done"));
}

TEST_CASE("mutate says which directory's sync is needed") {
  const TwoDisks disks;
  disks.must("walcrash record --dir d --dir wal -o trace " + workload(with_sync("sync")));
  disks.must(
      fmt::format("walcrash mutate trace --model ext4 --check {} --json m.json", TwoDisks::kRule));
  CHECK(disks.must(
            "jq -r '.. | select(.needed? != null) | \"\\(.path) \\(.needed)\"' m.json | sort -u") ==
        ". false\n../wal true\n");
}

TEST_CASE("a recovery is crashed in every directory", "[slow]") {
  const TwoDisks disks;
  disks.must("ln -s \"$PWD/wal\" d/link");
  const auto recovery = [](std::string_view sync) {
    return fmt::format(
        "--dir wal --model sequential --sector 4096 --crashes 2 --check 'if grep -q new link/log; "
        "then echo new 1<> f; {}; echo end 1<> link/log; fi; grep -q old link/log || grep -q new "
        "f'",
        sync);
  };
  const std::string script = "echo new 1<> link/log";
  CHECK(disks.run(kViolation, recovery("true"), script).lost() ==
        "write f (4 bytes at 0), in the recovery");
  disks.must("echo old > wal/log");
  disks.run(kProved, recovery("sync f"), script);
}

TEST_CASE("each added run has a private copy of every directory") {
  const TwoDisks disks;
  const std::string script =
      "grep -q old ../wal/log || exit 9; echo new 1<> ../wal/log; sync ../wal/log || exit; echo "
      "new 1<> f";
  disks.write("s.toml", fmt::format(R"([[scenario]]
    name = "two"
    dir = ["d", "wal"]
    setup = "mkdir d wal; echo old | tee d/f > wal/log"
    workload = "cd d; {}"
    check = {}
    faults = "each")",
                                    script, TwoDisks::kRule));
  const auto lists_fault = [](const Report& report) {
    CHECK_THAT(report.results().dump(), Has("--fail fsync:../wal/log:EIO"));
  };
  // A write to the log that fails or is cut short goes unheeded.
  lists_fault(disks.expect(kViolation, "suite", "s.toml"));
  if (disks.sh("unshare -rm true").status != 0) return;
  lists_fault(disks.judge(kViolation, "--faults each", script));
  CHECK(disks.must("cat d/f wal/log") == "new\nnew\n");
}

}  // namespace
}  // namespace walcrash::test
