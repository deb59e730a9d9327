#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/parallel.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/process.h"
#include "walcrash/base/scratch.h"
#include "walcrash/base/stop.h"
#include "walcrash/base/text.h"

namespace walcrash {

using test::Has;

TEST_CASE("a path lies under a folder by whole names, or by links") {
  CHECK(path_starts_with("/a/b", "/a"));
  CHECK(path_starts_with("/a", "/a"));
  CHECK(path_starts_with("/a", "/"));
  CHECK_FALSE(path_starts_with("/ab", "/a"));
  const test::Sandbox box;
  box.must("mkdir -p d/below dd; ln -s d/below in; ln -s ../dd d/out");
  CHECK(lies_under(box.path("d"), box.path("in/not/there")));
  CHECK_FALSE(lies_under(box.path("d"), box.path("d/out/f")));
  CHECK(list_directory(box.path()) == std::vector<std::string>{"d", "dd", "in"});
  CHECK_THROWS_WITH(list_directory(box.path("none")), Has("cannot list") && Has("none"));
}

TEST_CASE("a program is found as execvp would find it, and started with its settings") {
  const test::Sandbox box;
  box.must(
      "mkdir -p a/p b c; touch b/p; echo '#!/bin/sh\necho $X $PWD; exit 3' > c/p; chmod +x c/p");
  const std::vector<std::string> settings{"PATH=a:b:c", "X=1", "X=2"};
  CHECK(find_program("p", settings, box.path()) == "c/p");
  CHECK_FALSE(find_program("q", settings, box.path()));
  const Fd output = open_file(box.path("out"), O_WRONLY | O_CREAT);
  const int status = wait_for(start_process({"c/p"}, output.get(), box.path(), settings));
  CHECK(WEXITSTATUS(status) == 3);
  CHECK(read_file(box.path("out")) == "2 " + box.must("pwd"));
}

TEST_CASE("a tree is removed however deep it is, and nothing behind its links") {
  const test::Sandbox box;
  box.must(
      "mkdir keep; : > keep/f; mkdir -p $(printf 't/%.0s' $(seq 100)); ln -s ../../keep t/t/out; "
      "chmod 0 t/t");
  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit few{.rlim_cur = 50, .rlim_max = usual.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &few);
  const bool removed = remove_tree(box.path("t"));
  ::setrlimit(RLIMIT_NOFILE, &usual);
  CHECK(removed);
  CHECK(box.must("find . | sort") == ".\n./keep\n./keep/f\n");
}

TEST_CASE("an output file appears whole or not at all") {
  const test::Sandbox box;
  box.must("echo old > f; ln -s f link");
  {
    OutputFile abandoned(box.path("f"));
    abandoned.write("half");
  }
  CHECK(box.must("ls -A; cat f") == "f\nlink\nold\n");
  write_file(box.path("link"), "new");
  CHECK(box.must("ls -A; readlink link; cat f") == "f\nlink\nf\nnew");
  CHECK_THROWS_WITH(OutputFile(box.path("missing/f")), Has("No such file"));
  CHECK_THROWS_WITH(OutputFile(box.path()), Has("Is a directory"));
  CHECK_THROWS_WITH(write_file("/dev/full", "x"), Has("No space left"));
}

TEST_CASE("reading a file respects its limit") {
  const test::Sandbox box;
  box.write("f", std::string(40'000, 'x'));
  CHECK(read_file(box.path("f"), 40'000).size() == 40'000);
  CHECK_THROWS_WITH(read_file(box.path("f"), 39'999), Has("larger than the limit"));
  CHECK_THROWS_WITH(read_file("/dev/zero", 1000), Has("larger than the limit"));
}

TEST_CASE("a scratch folder goes whatever its modes, and spares what its links point at") {
  const test::Sandbox box;
  box.must("mkdir keep; touch keep/f");
  {
    const ScratchDir scratch("x", box.path());
    box.must("cd walcrash-x-*; mkdir -p a/b; touch a/b/f; ln -s ../../keep a/link; chmod 0 a/b a");
  }
  CHECK(box.must("find . | sort") == ".\n./keep\n./keep/f\n");
}

TEST_CASE("parallel_for does each item once, and rethrows") {
  for (const unsigned jobs : {0U, 1U, 3U, 64U}) {
    std::vector<int> done(50);
    parallel_for(done.size(), jobs, [&](unsigned, std::size_t item) { ++done[item]; });
    CHECK(std::ranges::count(done, 1) == 50);
    const auto failing = [](unsigned, std::size_t item) {
      if (item == 7) fail("seven");
    };
    CHECK_THROWS_WITH(parallel_for(50, jobs, failing), "seven");
  }
}

TEST_CASE("deadlines pass, except those too far off to count") {
  CHECK(Deadline::after(0).passed());
  CHECK_FALSE(Deadline().passed());
  CHECK_FALSE(Deadline::after(1e300).passed());
  CHECK(Deadline().or_sooner(Deadline::after(0)).passed());
}

TEST_CASE("hashes are XXH3, and mixing depends on the order") {
  CHECK(hash_bytes("") == 0x2d06800538d394c2U);
  CHECK(hash_mix(hash_mix(0, 1), 2) != hash_mix(hash_mix(0, 2), 1));
}

TEST_CASE("a quoted word reaches the shell's command unchanged") {
  const test::Sandbox box;
  for (const std::string word : {"", "a b", "it's", "$HOME `id` \\ \"*\"", "~", "a\nb", "\xff"}) {
    CHECK(box.must("printf %s " + shell_quote(word)) == word);
  }
}

}  // namespace walcrash
