// A crash state on disk.
#include <unistd.h>

#include "fixture.h"
#include "support/catch.h"
#include "walcrash/base/error.h"
#include "walcrash/check/state/state_writer.h"

namespace walcrash::test {
namespace {

// Shows one worker states of one run, and returns what a command prints there.
class Worker {
 public:
  Worker(const Recorded& run, const std::vector<std::string>& commands)
      : run_(&run), checker_(run.checks({.checks = commands}).make_checker()) {}

  std::string first(std::size_t command) {
    return checker_->run(command, *run_->first_state(), {}).output;
  }
  std::string last(std::size_t command) {
    return checker_->run(command, *run_->last_state(), {}).output;
  }

 private:
  const Recorded* run_;
  std::unique_ptr<search::Checker> checker_;
};

TEST_CASE("a written state equals the directory that the workload left") {
  const Recorded run(
      "mkdir -p a/b; echo x > a/b/f; ln a/b/f hard; ln -s nowhere dangling; mkfifo fifo; "
      "../bin/probe bind socket; echo y > \"$(printf -- '-new\\nline \\377')\"; : > empty",
      "mv a z; echo more >> hard; chmod 4750 hard; chmod 1777 z; chmod 750 .; "
      "probe setxattr z/b; probe setxattr empty; touch -d 1969-12-31T23:59:58.25Z empty; "
      "chown -h 1:2 dangling empty z 2> /dev/null || :");
  run.sandbox().must("mkdir copy");
  check::write_state(*run.last_state(), run.sandbox().path("copy"));
  const auto describe = [&](const std::string& folder) {
    return run.sandbox().must("cd " + folder +
                              " && find . -printf '%p %y %m %U %G %n %l %T@\\n' -type f "
                              "-exec cksum {} \\; | sort");
  };
  CHECK(describe("copy") == describe("d"));
  CHECK_THAT(describe("copy"), Has("./socket s"));
  for (const std::string path : {"z/b", "empty", "hard"}) {
    CHECK(run.sandbox().must("bin/probe getxattr copy/" + path) ==
          run.sandbox().must("bin/probe getxattr d/" + path));
  }
}

TEST_CASE("what has not changed is not written again, and what is renamed is moved") {
  const Recorded run("mkdir big; echo x > big/f; echo x > gone; echo x > still; echo x > f",
                     "mv big moved; rm gone; echo y > f");
  // The time of birth tells a new file from an old one with the same number.
  Worker worker(run, {"stat -c '%i %w %z' still */f", "stat -c '%i %w' gone",
                      "echo z > f; mkdir mine; mv big mine; sleep 0.02"});
  const std::string untouched = worker.first(0);
  const std::string removed = worker.first(1);
  worker.first(2);
  CHECK(worker.last(0) == untouched);
  CHECK(worker.first(1) == removed);
}

TEST_CASE("a sparse file of 100 GB costs only its data") {
  const Recorded run("truncate -s 100G f",
                     "echo x | dd of=f bs=1G seek=50 conv=notrunc; truncate -s 101G f");
  Worker worker(
      run, {"stat -c %s f; test $(du -k f | cut -f 1) -lt 100 && probe seek-data f", "echo y > f"});
  CHECK(worker.first(0) == "107374182400\n-6\n");
  worker.first(1);
  CHECK(worker.last(0) == "108447924224\n53687091200\n");
}

TEST_CASE("a checker may do anything to the top directory and the marks") {
  const Recorded run("echo x > f", "echo y > f; echo done");
  const std::string vandal =
      GENERATE(R"(rm -r "$WALCRASH_DIR")", R"(rm -r "$WALCRASH_DIR"; mkdir "$WALCRASH_DIR")",
               R"(mv "$WALCRASH_DIR" ../away; ln -s away "$WALCRASH_DIR")", "chmod 0 f .. .",
               "probe setxattr .", "touch .", "chattr +i f", R"(echo more >> "$WALCRASH_MARKS")",
               R"sh(rm -r "$(dirname "$WALCRASH_DIR")")sh", "ulimit -c; sh -c 'kill -SEGV $$'");
  INFO(vandal);
  Worker worker(run, {R"(probe dump .; cat "$WALCRASH_MARKS"; echo z > f)", vandal});
  const std::string before = worker.last(0);
  CHECK_THAT(before, Has("done\n"));
  worker.last(1);
  CHECK(worker.last(0) == before);
}

TEST_CASE("a directory's size and order do not show its history") {
  const Recorded run("mkdir s; cd s; touch $(seq 1500)",
                     "cd s; mv 1 x; mv x 1; mv 700 y; mv y 700");
  Worker worker(run, {"ls -f s | cksum; ls -f s | sort -u | wc -l; stat -c '%s %b' . s",
                      "touch $(seq 300 | sed 's/$/-a-name-that-takes-some-room/'); rm s/5*",
                      "rm -r s; ls -A"});
  const std::string fresh = worker.first(0);
  CHECK_THAT(fresh, Has("\n1502\n4096 8\n4096 8\n"));
  worker.first(1);
  CHECK(worker.last(0) == fresh);
  CHECK(worker.last(2) == "");
}

TEST_CASE("without root, files behind closed modes are patched") {
  CHECK(as_ordinary_user([] {
          const Recorded run("mkdir -p a/b; echo old > a/b/f",
                             "echo new > a/b/f; chmod 400 a/b/f; chmod 500 a/b a");
          Worker worker(run, {"stat -c %a a a/b a/b/f; cat a/b/f; chmod 0 a/b/f a/b a ."});
          const std::string first = worker.first(0);
          const std::string seen = worker.last(0);
          if (seen != "500\n500\n400\nnew\n" || worker.first(0) != first) fail("{}", seen);
        }) == "");
}

}  // namespace
}  // namespace walcrash::test
