#include <iostream>

#include <fmt/ranges.h>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/conform/conformance.h"
#include "walcrash/conform/crash_device.h"
#include "walcrash/litmus/crash_states.h"

namespace walcrash::litmus {
namespace {

using test::Has;

std::vector<Case> observations(const std::string& name) {
  return load_cases({test::source_path("corpora/observations/" + name + ".litmus")});
}

// As in "mixed-1064 on ext4-writeback", under `model`, or else under each filesystem's own.
std::string disagreements(const std::vector<Case>& cases, const std::string& model = {}) {
  std::vector<std::string> found;
  for (const conform::Filesystem& filesystem : conform::filesystems()) {
    const model::Model rules = model::load(model.empty() ? filesystem.name : model);
    for (const Case& one : cases) {
      if (conform::forbidden_sightings(one, filesystem.name, rules).empty()) continue;
      found.push_back(one.name + " on " + filesystem.name);
    }
  }
  return fmt::to_string(fmt::join(found, ", "));
}

bool can_crash(const std::string& filesystem) {
  try {
    conform::require_means(conform::filesystem_named(filesystem));
    return true;
  } catch (const Error& error) {
    std::cout << "SKIPPED: " << error.what() << "\n";
    return false;
  }
}

// Without root or FUSE the rest of the test is skipped.
void crash_briefly(const std::string& filesystem) {
  if (!can_crash(filesystem)) return;
  const test::Sandbox box;
  const std::string conform = "walcrash conform --fs " + filesystem;
  const std::string out = box.must("umask 077; " + conform +
                                   " replace-no-sync mkdir-create-fsync --random 4 --save seen");
  CHECK_THAT(out, Has("every state seen is allowed"));
  CHECK_THAT(out, Has("6 workloads"));
  CHECK_THAT(box.read("seen"), Has("seen f=A*4096 on " + filesystem + ":0-"));
  CHECK_THAT(box.read("seen"), Has("seen d/ d/f= on " + filesystem));
  CHECK_THAT(box.must(conform + " --recorded ./seen"), Has("6 workloads, recorded earlier"));
}

}  // namespace

TEST_CASE("every state of the named workloads is allowed") {
  const std::vector<Case> cases = observations("named");
  CHECK(cases.size() == 90);
  CHECK(disagreements(cases).empty());
  CHECK(disagreements(cases, "linux").empty());
  CHECK(disagreements(cases, "mainstream").empty());
}

TEST_CASE("every state of the random workloads is allowed", "[slow]") {
  const std::vector<Case> cases = observations("random");
  CHECK(cases.size() == 120);
  CHECK(disagreements(cases).empty());
  CHECK(disagreements(cases, "linux") == "mixed-1064 on ext4-writeback");
  CHECK(disagreements(cases, "mainstream") == "mixed-1064 on ext4-writeback");
}

TEST_CASE("every state that shaped a rule is allowed by its filesystem's model") {
  const std::vector<Case> cases = observations("surprises");
  CHECK(disagreements(cases).empty());
  CHECK(disagreements(cases, "linux").empty());
  CHECK(disagreements(cases, "mainstream") == "directory-made-again on ext4-fast-commit");
}

TEST_CASE("a case can name each filesystem that can be crashed") {
  CHECK(
      std::ranges::equal(kFilesystems, conform::filesystems(), {}, {}, &conform::Filesystem::name));
}

TEST_CASE("a tree is allowed only whole, and only at its moments") {
  const Case one = parse_cases("start f=A*1\ndo rename f g\ndo write g 1 B*1 O_SYNC", "t").at(0);
  const model::Model ext4 = model::load("ext4");
  const CrashStates states(one.workload, ext4);
  const auto moments = [&](std::string_view tree) {
    std::string allowed;
    for (std::size_t moment = 0; moment <= 2; ++moment) {
      if (states.allows(parse_listing(split(tree, ' ')), moment)) allowed += std::to_string(moment);
    }
    return allowed;
  };
  CHECK(moments("f=A*1") == "01");
  CHECK(moments("g=A*1") == "01");
  CHECK(moments("g=A*1+0*1") == "1");
  CHECK(moments("g=A*1+B*1") == "12");
  for (const auto* never : {"f=A*1 g=A*1", "g=A*1 h=", "g=B*1", "g=A*1+?*1", "g=A*1@600", "g/"}) {
    CHECK(moments(never).empty());
  }
  CHECK_FALSE(states.allows({}, 0));
  CHECK(states.allowed_trees(100).value().size() == 4);
  CHECK_FALSE(states.allowed_trees(3));
}

TEST_CASE("conform reports the states that too strong a model forbids") {
  const test::Sandbox box;
  const test::Outcome outcome = box.sh(
      "walcrash conform --fs btrfs --model xfs --json r.json"
      " --recorded \"$SOURCE/corpora/observations/named.litmus\"");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, Has("case move-sync-target"));
  CHECK_THAT(outcome.out, Has("seen d/ d/f=A*4096 e/ e/f=A*4096 e/g=B*4096 on btrfs:1-2"));
  CHECK_THAT(box.read("r.json"), Has("\"conforms\": false"));
}

TEST_CASE("conform says why it cannot run") {
  const test::Sandbox box;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"walcrash conform --fs ext5", "did you mean 'ext4'?"},
      {"walcrash conform --fs xfs --no-litmus --random 0", "nothing to run"},
      {"walcrash conform --fs xfs --recorded two-renames", "no state that was seen on xfs"},
      {"[ $(id -u) != 0 ] || drop='setpriv --bounding-set=-sys_admin --inh-caps=-sys_admin'\n"
       "$drop walcrash conform --fs ext4",
       "cannot crash a real ext4 here. Missing: "},
  };
  for (const auto& [script, message] : cases) {
    const test::Outcome outcome = box.sh(script);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, Has(message));
  }
}

TEST_CASE("a real ext4 conforms in each mode", "[slow]") {
  crash_briefly(GENERATE("ext4", "ext4-journal", "ext4-writeback", "ext4-fast-commit"));
}

TEST_CASE("a real XFS conforms", "[slow]") {
  crash_briefly("xfs");
}

TEST_CASE("a real Btrfs conforms", "[slow]") {
  crash_briefly("btrfs");
}

TEST_CASE("a real ext4 is not sequential") {
  if (!can_crash("ext4")) return;
  const test::Outcome outcome =
      test::Sandbox().sh("walcrash conform --fs ext4 --model sequential overwrite-two-files");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, Has("seen f=A*100 g=O*100 on ext4:"));
}

TEST_CASE("conform leaves nothing behind, however it ends") {
  if (!can_crash("ext4")) return;
  const test::Sandbox box;
  // A wrapper around mkfs learns the device, and the sequence number of this use of it.
  box.write("mkfs.ext4", R"(#!/bin/sh
    for device; do :; done
    cat "/sys/block/${device#/dev/}/diskseq" > use
    echo "/sys/block/${device#/dev/}" > device
    [ "$END" != failure ] || { echo no room; exit 1; }
    PATH=${PATH#*:}:/usr/sbin:/sbin mkfs.ext4 "$@" && : > made)");
  const std::string end = GENERATE("failure", "TERM", "KILL");
  const test::Outcome outcome = box.sh("export END=" + end + R"sh(
    chmod +x mkfs.ext4
    PATH=$PWD:$PATH walcrash conform --fs ext4 --random 500 & pid=$!
    if [ $END != failure ]; then
      until [ -e made ] || ! kill -0 $pid; do sleep 0.1; done
      sleep 0.3
      kill -$END $pid
    fi
    wait $pid; echo "status $?"
    for try in $(seq 600); do
      [ -d "$(cat device)/loop" ] && cmp -s use "$(cat device)/diskseq" || { echo detached; break; }
      sleep 0.1
    done
    ls -A "$TMPDIR")sh");
  const std::string status = end == "failure" ? "2" : (end == "TERM" ? "143" : "137");
  CHECK(outcome.out == "status " + status + "\ndetached\n");
  if (end == "failure") CHECK_THAT(outcome.err, Has("failed: no room"));
}

}  // namespace walcrash::litmus
