// What only a real filesystem has: attributes, mount options, and `confirm`.
#include <iostream>

#include "cli/fixture.h"

namespace walcrash::test {
namespace {

constexpr std::string_view kSavedIsNew =
    R"(--check '[ ! -s "$WALCRASH_MARKS" ] || grep -qx new f')";

bool lacks(const Cli& cli, std::string_view what, std::string_view script) {
  if (cli.sh(script).status == 0) return false;
  std::cout << "SKIPPED: missing " << what << "\n";
  return true;
}

bool cannot_crash(const Cli& cli) {
  return lacks(cli, "the means to crash ext4", "walcrash conform --fs ext4 syncfs --runs 1");
}

TEST_CASE("chattr +S and +D make calls synchronous where the filesystem heeds them") {
  const Cli file;
  if (lacks(file, "chattr", "chattr +S d/f")) return;
  const Report report = file.run(kProved, fmt::format("{} --faults each", kSavedIsNew),
                                 "echo new 1<> f && echo saved");
  CHECK_THAT(report.out, Has("relies on the attribute S or D"));
  file.run(kViolation, kSavedIsNew, "echo old 1<> f; chattr -S f; echo new 1<> f; echo saved");

  for (const auto& [model, status] :
       {std::pair{"ext4", kProved}, {"btrfs", kViolation}, {"linux", kViolation}}) {
    const Cli directory;
    if (lacks(directory, "chattr +D", "chattr +D d")) return;
    directory.run(status, fmt::format("{} --model {}", kSavedIsNew, model),
                  "echo new > t; sync t; mv t f; echo saved");
  }
}

TEST_CASE("the mount options sync and dirsync make calls synchronous") {
  const Cli cli;
  if (lacks(cli, "the right to mount", "unshare -m mount -t tmpfs none d")) return;
  const auto under = [&](std::string_view option, std::string_view script) {
    const std::string inner = fmt::format(
        "mount -t tmpfs -o {} none d && echo old > d/f && walcrash run --dir d --model xfs {} {}",
        option, kSavedIsNew, workload(script));
    return cli.sh("unshare -m sh -c " + shell_quote(inner)).status;
  };
  CHECK(under("sync", "echo new > t; mv t f; echo saved") == kProved);
  CHECK(under("dirsync", "echo new > t; mv t f; echo saved") == kViolation);
  CHECK(under("dirsync", "echo new > t; sync t; mv t f; echo saved") == kProved);
  CHECK(under("rw", "echo new > t; sync t; mv t f; echo saved") == kViolation);
}

TEST_CASE("only a long truncation on Btrfs may stop on the way") {
  const std::string check =
      R"(--check 's=$(stat -c %s f); [ $s = 4096 ] || [ $s = $(cat size) ]' --model )";
  for (const auto& [size, model, status] : {std::tuple{"1M", "linux", kProved},
                                            {"100M", "ext4", kProved},
                                            {"100M", "xfs", kProved},
                                            {"100M", "btrfs", kViolation},
                                            {"100M", "mainstream", kViolation}}) {
    const Cli cli;
    cli.must(fmt::format("cd d && truncate -s {} f && stat -c %s f > size", size));
    cli.run(status, check + model, "truncate -s 4096 f");
  }
}

TEST_CASE("syncfs forces the last append everywhere, and an overwrite where it flushes the cache") {
  Cli().run(kProved, kSavedIsNew, "echo new >> f; sync -f .; echo saved");
  const std::string has_new = R"(--check '[ ! -s "$WALCRASH_MARKS" ] || grep -qa new f')";
  Cli().run(kProved, has_new, "echo new >> f; sync -f .; echo saved; seq 2000 >> f");
  Cli().run(kViolation, has_new, "echo new >> f; seq 2000 >> f; sync -f .; echo saved");
  const std::string in_place = "echo new 1<> f; sync -f .; echo saved";
  CHECK_THAT(Cli().run(kViolation, kSavedIsNew, in_place).out, Has("filesystem-sync"));
  Cli().run(kProved, fmt::format("{} --model ext4 --model btrfs", kSavedIsNew), in_place);
}

TEST_CASE("data that is used after its sync failed may have left the cache") {
  const std::string fault = fmt::format("{} --fail fsync:f:EIO", kSavedIsNew);
  const std::string reread =
      "echo new 1<> f; sync f || { x=$(cat f); echo $x 1<> f; sync f; } && echo saved";
  const Report report = Cli().run(kViolation, fault, reread);
  CHECK(report.results().at(0).at("verdict") == "proved");
  CHECK(report.results().at(1).at("name") == "the failed pages evicted");
  // To write part of a page is to use the rest.
  Cli().run(kViolation, fault,
            "echo new 1<> f; sync f || { echo more >> f; sync f; } && echo saved");
  Cli().run(kProved, fault,
            "echo new 1<> f; sync f || { cat f >&2; echo new 1<> f; sync f; } && echo saved");

  const Cli alone;
  alone.must(
      fmt::format("walcrash record --dir d -o trace --fail fsync:f:EIO {}", workload(reread)));
  alone.expect(kBounded, "check", fmt::format("trace {}", kSavedIsNew));
  alone.expect(kViolation, "check", fmt::format("trace.1 {}", kSavedIsNew));
}

TEST_CASE("the command under a finding confirms a rename with no sync on ext4", "[slow]") {
  const Cli cli;
  if (cannot_crash(cli)) return;
  const Report report =
      cli.run(kViolation, "--check 'grep -x -e old -e new f || { wc -c f; false; }'",
              "echo new > t; mv t f");
  const std::string command = report.finding().at("confirm");
  CHECK_THAT(cli.must(command + " --image disk"), Has("confirmed on ext4 (Linux "));
  CHECK_THAT(cli.must("head -c 1082 disk | tail -c 2 | od -An -tx1"),
             Has("53 ef"));  // ext4's magic
}

TEST_CASE("a finding that ext4 rules out is not seen there", "[slow]") {
  const Cli cli;
  if (cannot_crash(cli)) return;
  const std::string check = R"(--check '[ ! -s "$WALCRASH_MARKS" ] || [ -s g ]')";
  const Report report =
      cli.run(kViolation, "--model posix " + check, "echo new > g; sync g; echo saved");
  const Outcome outcome = cli.sh(report.finding().at("confirm").get<std::string>());
  CHECK(outcome.status == kBounded);
  CHECK_THAT(outcome.out, Has("not seen on ext4"));
  CHECK(cli.must("ls") == "d\nr.json\n");
}

TEST_CASE("confirm names a fingerprint that the search lacks, and what a user lacks") {
  const Cli cli;
  cli.record("echo new > f");
  if (cli.must("id -u") == "0\n") {
    cli.must("chmod -R a+rX . ..");
    const Outcome user = cli.sh(
        "setpriv --bounding-set=-all --inh-caps=-all walcrash confirm trace --fs ext4 --observe "
        "'cat f'");
    CHECK(user.status == kError);
    CHECK_THAT(user.err, Has("Missing: root"));
  }
  if (cannot_crash(cli)) return;
  CHECK_THAT(
      cli.sh("walcrash confirm trace --fs ext4 --observe 'cat f' --model ext4 --finding abc").err,
      Has("no finding abc to confirm, only "));
}

}  // namespace
}  // namespace walcrash::test
