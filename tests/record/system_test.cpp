// The recorder inside the program, on systems that differ.
#include <sys/syscall.h>

#include <cstdio>

#include "fixture.h"
#include "walcrash/base/error.h"

namespace walcrash::test {
namespace {

Outcome without(long call, std::string_view script) {
  return Workload().sh(fmt::format("FORBID={} SCRIPT='{}' calls forbid", call, script));
}

}  // namespace

TEST_CASE("without pidfd_getfd the recorder goes through /proc") {
  const Outcome outcome =
      without(SYS_pidfd_getfd,
              "walcrash record --dir d -o trace -- sh -c \"calls append; "
              "calls splice; calls o_dsync; calls crowd\" && walcrash show trace");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Has("write f (3 bytes at 8)") && Has("O_DSYNC f (3 bytes at 0)"));
}

TEST_CASE("where tracing is forbidden, the error says what to allow") {
  const long call = GENERATE(SYS_ptrace, SYS_seccomp);
  // LeakSanitizer needs ptrace too.
  const Outcome outcome =
      without(call, "ASAN_OPTIONS=detect_leaks=0 walcrash record --dir d -o trace -- rm d/f");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Has("SYS_PTRACE"));
}

TEST_CASE("the workload inherits the caller's descriptors, and none of ours") {
  const Workload workload;
  const std::string list = "sh -c 'echo x >&7; ls /proc/self/fd | xargs' 7>>d/f";
  const std::string bare = workload.must(list);
  const std::string shown =
      workload.must("walcrash record --dir d -o trace -- " + list + " && walcrash show trace");
  CHECK_THAT(shown, Has("write f (2 bytes at 10)"));
  CHECK_THAT(shown, Has("mark \"" + bare.substr(0, bare.size() - 1) + "\""));
}

TEST_CASE("a mount point in the directory is refused, unless it is ignored") {
  const Workload workload;
  const auto in_namespace = [&](std::string_view script) {
    return workload.sh(fmt::format("unshare -rm sh -c '{}'", script));
  };
  const std::string mount = "mount -t tmpfs none d/sub";
  if (in_namespace(mount).status != 0) {
    std::puts("SKIPPED: cannot mount in a private namespace");
    return;
  }
  const std::string record = "walcrash record --dir d -o trace ";
  CHECK_THAT(in_namespace(mount + "; " + record + "-- rm d/f").err, Has("sub is a mount point"));
  CHECK_THAT(in_namespace(record + "-- " + mount).err, Has("acts on sub"));
  CHECK(in_namespace(mount + "; " + record + "--ignore sub -- rm d/f").status == 0);
}

}  // namespace walcrash::test
