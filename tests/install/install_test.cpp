// The installed tree and the Debian package, used from outside the checkout.
#include <unistd.h>

#include <cstdio>

#include <fmt/format.h>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/text.h"

namespace walcrash::test {
namespace {

// Installs into another folder than `prefix`, and moves it there: the tree must be relocatable.
void install(const Sandbox& box) {
  box.must("umask 022 && cmake --install " + shell_quote(BUILD_DIR) +
           " --prefix \"$PWD/first\" && mv first prefix");
}

// Runs `script` with the walcrash under `prefix` first on PATH, and never as root.
Outcome as_user(const Sandbox& box, std::string_view prefix, std::string_view script) {
  const std::string_view drop =
      ::geteuid() == 0 ? "setpriv --reuid=65534 --regid=65534 --clear-groups" : "";
  return box.sh(fmt::format("{} env HOME=\"$PWD\" PATH=\"$PWD/{}/bin:/usr/bin:/bin\" sh -c {}",
                            drop, prefix, shell_quote(script)));
}

void check_that_it_runs(const Sandbox& box, std::string_view prefix) {
  const Outcome outcome = as_user(box, prefix, R"(set -e
      walcrash --version
      walcrash verify --set concurrent=off
      mkdir d && echo old > d/f
      walcrash run --dir d --observe 'cat f' --model xfs -- \
          sh -c 'cd d && echo new > t && sync t && mv t f && sync .')");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Has("walcrash 0.") && Has("under linux") && Has("proved under xfs"));
}

// What bash offers for the last of `words`.
std::string completions(const Sandbox& box, std::string_view words) {
  return box.must(
      "bash -c " +
      shell_quote(fmt::format(". prefix/share/bash-completion/completions/walcrash; "
                              "COMP_WORDS=(walcrash {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1));"
                              "_walcrash; echo -n \"${{COMPREPLY[*]}}\"",
                              words)));
}

}  // namespace

TEST_CASE("the installed program runs for an ordinary user", "[slow]") {
  const Sandbox box;
  install(box);
  check_that_it_runs(box, "prefix");
}

TEST_CASE("the manual page is clean, and has every verb with its options", "[slow]") {
  const Sandbox box;
  install(box);
  const Outcome page =
      box.sh("groff -man -ww -Tascii -P-cbou -rLL=200n prefix/share/man/man1/walcrash.1");
  CHECK(page.err.empty());
  const std::string verbs =
      box.must(R"(walcrash --help | sed -n '/^Verbs/,/^$/s/^  \([a-z]*\) .*/\1/p')");
  REQUIRE(lines_of(verbs).size() > 5);
  for (const std::string_view verb : lines_of(trim(verbs))) {
    if (verb.empty()) continue;
    const std::size_t section = page.out.find(fmt::format("\n   walcrash {}", verb));
    REQUIRE(section != std::string::npos);
    const std::string options =
        box.must(fmt::format("walcrash {} --help | sed -n 's/^  \\(--[a-z-]*\\).*/\\1/p'", verb));
    for (const std::string_view option : lines_of(options)) {
      INFO(verb << " " << option);
      CHECK(page.out.find(option, section) != std::string::npos);
    }
  }
}

TEST_CASE("bash completes verbs, options and models", "[slow]") {
  const Sandbox box;
  install(box);
  CHECK(completions(box, "rec") == "record");
  CHECK(completions(box, "--ver") == "--version");
  CHECK(completions(box, "wal in") == "init");
  CHECK(completions(box, "run --dir check --obs") == "--observe");
  CHECK(completions(box, "show --obs").empty());
  CHECK(completions(box, "check t --model ext4-w") == "ext4-writeback");
  CHECK(completions(box, "check t --model = bt") == "btrfs");
  CHECK(completions(box, "run -- ls --obs").empty());
}

TEST_CASE("the example builds against the installed library, and proves its strategy", "[slow]") {
  const Sandbox box;
  install(box);
  box.must(
      "cmake -G Ninja -S prefix/share/doc/walcrash/examples/strategy -B example "
      "-DCMAKE_PREFIX_PATH=\"$PWD/prefix\" && cmake --build example");
  CHECK_THAT(box.must("example/strategy"), Has("proved under linux"));
  const Outcome hasty = box.sh("example/strategy --hasty");
  CHECK(hasty.status == 1);
  CHECK_THAT(hasty.out,
             Has("rename counter.new to counter") && Has("strategy.cpp") && Has("\n  repair "));
}

TEST_CASE("the Debian package names its libraries, and its program runs", "[slow]") {
  const Sandbox box;
  if (box.sh("command -v dpkg-shlibdeps").status != 0) {
    std::puts("SKIPPED: dpkg-shlibdeps is not installed");
    return;
  }
  box.must("cpack --config " + shell_quote(BUILD_DIR "/CPackConfig.cmake") +
           " -B . && dpkg-deb --extract walcrash_*.deb root");
  CHECK_THAT(box.must("dpkg-deb --field walcrash_*.deb Depends"),
             Has("libfmt") && Has("libzstd1") && Has("libdw1") && Has("libstdc++6"));
  box.must("cd root/usr && ls share/man/man1/walcrash.1 include/walcrash/walcrash.h");
  check_that_it_runs(box, "root/usr");
}

}  // namespace walcrash::test
