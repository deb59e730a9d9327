// What a checker meets outside the crash state: the user's files, other runs, a lack of programs.
#include <unistd.h>

#include <array>

#include "fixture.h"
#include "support/catch.h"
#include "walcrash/base/error.h"
#include "walcrash/base/parallel.h"

namespace walcrash::test {
namespace {

// `space` leads to a folder beside the directory, `hop/on` does so in two steps, and `up` leads to
// the folder that holds them all.
constexpr const char* kLinks = R"(
  top=$(dirname "$PWD"); mkdir -p ../disk/sub ../far ../vol
  echo precious | tee ../disk/f ../disk/sub/f ../far/f ../g > f
  ln -s "$top/disk" space; ln -s "$top/disk/f" file; ln -s "$top/disk/new" dangling
  ln -s "$top/vol" hop; ln -s ../far ../vol/on; ln -s "$top" up; ln -s ../disk relative
  ln -s /dev/null null)";

TEST_CASE("a checker is stopped before it changes a real file through a link") {
  const Recorded run(kLinks, "echo y > f");
  const std::string describe = "find disk far vol g -printf '%p %m %s %C@\\n'";
  const std::string before = run.sandbox().must(describe);
  for (const char* checker : {"rm space/f",
                              "rm -r space/",
                              ": > file",
                              "echo x >> file",
                              "echo x 1<> space/sub/f",
                              "echo x > dangling",
                              "mkdir space/new",
                              "mv space/f mine",
                              "mv f space",
                              "chmod 0 file",
                              "touch file",
                              "truncate -s 1 file",
                              "fallocate -l 9000 file",
                              "probe setxattr file",
                              "cp f file",
                              "cd space/sub; rm f",
                              "rm \"$(readlink space)/f\"",
                              "mv space s; rm s/f",
                              "cp -a . ../copy; rm ../copy/space/f",
                              "rm hop/on/f",
                              "rm \"$(realpath hop/on)/f\"",
                              "rm up/g",
                              "cd up; rm g",
                              "rm \"$(readlink up)/g\"",
                              "ln -L file mine"}) {
    INFO(checker);
    CHECK_THROWS_WITH(run.ask(checking(checker)), Has("before it changed a real file"));
  }
  CHECK(run.sandbox().must(describe) == before);
}

TEST_CASE("a checker may read through a link, and change the link itself") {
  const Recorded run(kLinks, "echo y > f");
  for (const char* checker :
       {"cat file hop/on/f up/g - <> space/f", "echo x > null", "ls -lR; rm \"$(mktemp)\"",
        "rm space; mkdir space; echo x > space/f", "rm -r ./*",
        "d=$(mktemp -d); ln -sfn $d space; echo x > space/f && rm -r $d"}) {
    INFO(checker);
    CHECK(run.ask(checking(checker)).ok);
  }
}

TEST_CASE("a path is judged by where it ends, if the workload changed files behind links") {
  const Recorded run(kLinks, "echo y | tee f hop/on/f up/g space/sub/f; : > up/made");
  for (const char* checker :
       {"cat hop/on/f", "cat up/g", "cd up; cat g", "cat space/sub/f", "test -e up/made",
        "test -e up/missing", "ls up/", "cat \"$(realpath hop/on)/f\"", "cd space; cat sub/f"}) {
    INFO(checker);
    CHECK_THROWS_WITH(run.ask(checking(checker)), Has("changed during the run"));
  }
  CHECK_THROWS_WITH(run.ask(checking("cat relative/f; true")), Has("relative path"));
  CHECK(run.ask(checking("cat file up/disk/f; ls -l > /dev/null")).output ==
        "precious\nprecious\n");
}

TEST_CASE("only its owner, and the users that a checker becomes, can enter a scratch folder") {
  const Recorded run("echo x > f; chmod 755 .; chmod 644 f", "echo y > f");
  CHECK(run.ask(checking("stat -c %a .. ../..")).output == "700\n700\n");
  if (::geteuid() != 0) return;
  const auto checker = run.checks(checking("setpriv --reuid=65534 cat \"$PWD/f\" && pwd > " +
                                           run.sandbox().path("where")))
                           .make_checker();
  CHECK(checker->run(0, *run.last_state(), {}).output == "y\n");
  const std::string path = " \"$(cat where)/f\"";
  CHECK(run.sandbox().sh("setpriv --reuid=65534 cat" + path).out == "y\n");
  CHECK_THAT(run.sandbox().sh("setpriv --reuid=65533 --regid=0 --clear-groups cat" + path).err,
             Has("Permission denied"));
}

// Runs `checker` on the first and the last state at once. In it, `meet` waits a while for both to
// call it, and $S is a folder that they share.
std::array<std::string, 2> side_by_side(const Recorded& run, const std::string& checker) {
  const search::Checks checks =
      run.checks(checking(fmt::format("S={}; meet() {{ echo >> $S/met; for i in $(seq 20); do [ "
                                      "$(wc -l < $S/met) -ge 2 ] || sleep 0.05; done; }}; "
                                      "{}",
                                      run.sandbox().path(), checker)));
  std::array<std::string, 2> outputs;
  parallel_for(2, 2, [&](unsigned /*worker*/, std::size_t i) {
    const auto state = i == 0 ? run.first_state() : run.last_state();
    outputs.at(i) = checks.make_checker()->run(0, *state, {}).output;
  });
  return outputs;
}

TEST_CASE("no answer counts that another run may have spoilt through a shared file") {
  const Recorded run("echo old > f", "echo new > f");
  const std::string checker =
      GENERATE("cat f > $S/dump; meet; cat $S/dump",
               "mkdir -p $S/work; cp f $S/work/t$$; mv $S/work/t$$ $S/work/f; meet; cat $S/work/f",
               "mkdir -p $S/out; cp f $S/out/$$; meet; cat $S/out/*; rm $S/out/$$");
  INFO(checker);
  // A run that is cut off leaves its own file behind.
  const std::string tidy = "rm -f $S/out/*; ";
  CHECK(side_by_side(run, tidy + checker) == std::array<std::string, 2>{"old\n", "new\n"});
}

TEST_CASE("runs with scratch files of their own, or a common log, stay side by side") {
  const Recorded run("echo old > f", "echo new > f");
  run.sandbox().must(": > log");
  const search::Checks checks = run.checks(checking(fmt::format(
      "S={}; d=$(mktemp -d); cp f $d; cp f $S/own$$; echo ran >> $S/log; sleep 0.3; rm -r $d",
      run.sandbox().path())));
  parallel_for(2, 2, [&](unsigned /*worker*/, std::size_t /*item*/) {
    checks.make_checker()->run(0, *run.last_state(), {});
  });
  CHECK(run.sandbox().read("log") == "ran\nran\n");
}

TEST_CASE("a program that is missing outside the state is an error") {
  const Recorded run(
      "printf '#!/no/such-shell\\n' > ../script; chmod +x ../script; "
      "echo true > ../script.plain; sed s/libc.so.6/libX.so.6/ /bin/true > ../script.unloadable; "
      "chmod +x ../script.unloadable",
      ": > f");
  const std::string script = run.sandbox().path("script");
  for (const std::string& checker : std::vector<std::string>{
           "no-such-verifier f", "no-such-verifier f | grep -q ok", "! no-such-verifier f",
           "no-such-verifier f 2> /dev/null || exit 1", "bash -c 'no-such-verifier f; exit 1'",
           "env no-such-verifier", "/no/such-verifier f", "sh /no/such-script", script,
           script + ".plain", script + ".unloadable 2> /dev/null"}) {
    INFO(checker);
    CHECK_THROWS_WITH(run.ask(checking(checker)), Has("needs the program"));
  }
}

TEST_CASE("a program that the state has lost, or that is optional, is none") {
  const Recorded run("mkdir bin; printf 'ech' > torn", "cp /bin/true bin/tool");
  for (const char* checker : {"bin/tool", "PATH=$PWD/bin:$PATH; tool", "sh ./torn",
                              "command -v no-such-helper; bin/tool", "command -v no-such-helper"}) {
    INFO(checker);
    CHECK_FALSE(run.checks(checking(checker)).make_checker()->run(0, *run.first_state(), {}).ok);
  }
  CHECK(run.ask(checking("no-such-helper 2> /dev/null || cat torn")).ok);
}

TEST_CASE("a checker that fills TMPDIR gives no answer") {
  const Sandbox box;
  if (box.sh("mkdir small; unshare -rm mount -t tmpfs none small").status != 0) {
    fmt::print("SKIPPED: needs the right to mount\n");
    return;
  }
  const std::string checker = GENERATE(
      "head -c 2M /dev/zero >> f", "head -c 2M /dev/zero > t || { rm t; false; }",
      "t=$(mktemp); fallocate -l 2M $t; rm $t", "mkdir m; touch $(seq -f m/%g 99) || ! rm -r m");
  INFO(checker);
  box.write("check", "test -s f || exit 0; " + checker);
  const Outcome outcome = box.sh(
      "mkdir d; unshare -rm sh -c 'mount -t tmpfs -o size=1m,nr_inodes=64 none small; "
      "TMPDIR=$PWD/small walcrash run --jobs 1 --dir d --check \"sh $PWD/check\" -- "
      "sh -c \"echo x > d/f\"'");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Has("run out of room") && Has("TMPDIR"));
}

}  // namespace
}  // namespace walcrash::test
