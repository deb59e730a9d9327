// Logs of the real strace, held against the recorder.
#include <array>

#include <fmt/ranges.h>

#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/hash.h"
#include "walcrash/trace/describe.h"
#include "walcrash/trace/file.h"

namespace walcrash::import {
namespace {

using test::Has;

constexpr std::string_view kStrace = "strace -f -y -xx -s 65536 -o log";
constexpr std::string_view kImport =
    "walcrash import strace log --dir \"$PWD/d\" --before before -o i";

class RealStrace {
 public:
  RealStrace() {
    box.must("mkdir -p before/sub; echo old > before/f; ln -s sub before/link; ln -s d/sub in");
  }

  // Runs `script` under `tracer` in a fresh copy of the directory.
  void run(std::string_view tracer, std::string_view script) const {
    box.write("script", script);
    box.sh(fmt::format("rm -rf d; cp -a before d; {} sh script", tracer));
  }

  // Each event, with a hash of its data and the mode of what it creates.
  std::string listing(std::string_view name) const {
    const trace::Trace trace = trace::load(box.path(name));
    std::string text = fmt::to_string(fmt::join(trace.recording.limits, "\n"));
    const auto described = trace::describe_all(trace);
    for (std::size_t i = 0; i < trace.events.size(); ++i) {
      const trace::Action& action = trace.events.at(i).action;
      text += described.at(i).text;
      if (const auto* write = std::get_if<trace::Write>(&action)) {
        text += fmt::format(" {:x}", hash_bytes(trace.payloads->text(write->data)));
      } else if (const auto* create = std::get_if<trace::Create>(&action)) {
        text += fmt::format(" {:o}", trace.inodes[create->inode].permissions.mode);
      }
      text += '\n';
    }
    return text;
  }

  test::Sandbox box;
};

constexpr std::string_view kCalls = R"(exec "${PYTHON3:-/usr/bin/python3}" -IS - <<'END'
import ctypes, fcntl, mmap, os, socket, threading
f = os.open('d/x', os.O_RDWR | os.O_CREAT | os.O_DSYNC, 0o640)
os.writev(f, [b'ab', b'', b'cd']); parts = (ctypes.c_char_p * 4)(b'e', 1, b'f', 1)
assert ctypes.CDLL(None).pwritev2(f, parts, 2, ctypes.c_long(9), 4) == 2  # RWF_SYNC
os.lseek(f, 1, 0); os.read(f, 1); os.write(f, b'\0"\\\xff')
g = os.open('d', os.O_TMPFILE | os.O_RDWR); os.write(g, b'unnamed')
os.link(f'/proc/self/fd/{g}', 'd/y', src_dir_fd=f, follow_symlinks=True)
os.unlink('d/x'); os.fchmod(f, 0o600)
fcntl.fcntl(f, fcntl.F_SETFL, os.O_APPEND); os.pwrite(f, b'end', 0)
thread = threading.Thread(target=lambda: (os.write(g, b'thread'), os.fdatasync(g)))
thread.start(); thread.join()
os.sendfile(g, f, 0, 2); at = lambda n: ctypes.byref(ctypes.c_long(n))
ctypes.CDLL(None).copy_file_range(f, at(1), g, at(30), 2, 0); os.posix_fallocate(g, 0, 5000)
a, b = socket.socketpair(); socket.send_fds(a, [b'x'], [g]); os.close(g)
g = socket.recv_fds(b, 1, 1)[1][0]; os.write(g, b'passed'); os.ftruncate(g, 20)
sub = os.open('d/link', os.O_RDONLY); os.rename('d/sub', 'd/moved'); os.fchdir(sub)
os.umask(0o77); os.mkdir('deep'); os.mkfifo('deep/../p'); os.symlink('../y', 'l', dir_fd=sub)
socket.socket(socket.AF_UNIX).bind('socket'); os.truncate('l', 3); os.fsync(sub); os.rmdir('deep')
os.writev(1, [b'one', b'\ntw']); os.write(os.dup(1), b'o\n'); os.write(2, b'no mark\n')
os.setxattr(g, 'user.a', b'1\0'); os.setxattr(g, 'user.b', b''); os.removexattr(g, 'user.b')
END
)";

}  // namespace

TEST_CASE_METHOD(RealStrace, "an imported trace equals a recorded one") {
  const std::string_view script = GENERATE(
      as<std::string_view>{},
      "echo new > d/t; sync d/t; mv d/t d/f; sync d; echo done; printf last",
      "exec 3> d/f; echo a >&3; sh -c 'echo b' >&3; (echo c >&3); rm d/f; echo d >&3",
      "echo a >> d/f; echo b >> d/link/../f; cp d/f d/g; ln d/g d/link/h; cat d/sub/h",
      "echo a > in/x; mv in/x d/sub/y; ln -s d/sub new; mkdir new/z; rm new; sync -f d",
      "cd d/sub; x=$(echo hidden); echo $x > 'a b>\"c'; echo shown >> /dev/stdout; chmod 4711 ../f",
      "fallocate -l 9000 d/f; fallocate -p -o 1 -l 2 d/f; truncate -s 2 d/f; : > d/f; : > d/f",
      "echo 0123456789 | dd of=d/f bs=4 seek=1 oflag=sync conv=notrunc,fdatasync 2> /dev/null",
      // Without a journal, whose header is random.
      "sqlite3 d/db 'pragma journal_mode=memory; create table t(x); insert into t values (1)' "
      "> /dev/null; echo saved",
      kCalls);
  CAPTURE(script);
  run("walcrash record --dir d -o r --", script);
  run(kStrace, script);
  box.must(kImport);
  CHECK(listing("i") == listing("r"));
  CHECK_THAT(listing("i"), Has("successful exit"));
}

TEST_CASE_METHOD(RealStrace, "other options of strace give the same trace") {
  const std::string_view script = "echo 'a\\001\\t' > 'd/<t>\377'; sync d; echo done | cat";
  run(kStrace, script);
  box.must(kImport);
  const std::string expected = listing("i");
  for (const char* flags : {"-fy", "-f -yy -x -tt -T -v", "-fy -xx -ttt -qq"}) {
    CAPTURE(flags);
    run(fmt::format("strace {} -o log", flags), script);
    box.must("walcrash import strace log --dir d --before before -o i");
    CHECK(listing("i") == expected);
  }
}

TEST_CASE_METHOD(RealStrace, "an imported trace gets the verdict of its program") {
  const std::string check = fmt::format("{} && walcrash check i --observe 'cat f'", kImport);
  run(kStrace, "echo new > d/t; sync d/t; mv d/t d/f; sync d; echo done");
  CHECK(box.sh(check).status == 0);
  run(kStrace, "echo new > d/t; mv d/t d/f; sync d; echo done");
  CHECK(box.sh(check).status == 1);
  run(fmt::format("{} -e trace=%file,%process,%desc", kStrace), "echo a > d/g");
  CHECK(box.sh(check).status == 3);
}

TEST_CASE_METHOD(RealStrace, "a real log that leaves something open is refused") {
  const std::string full(kStrace);
  const std::vector<std::array<std::string, 3>> cases{
      {"strace -f -y -xx -o log", "printf %050d 0 > d/f", "-s 65536"},
      {full, "dd if=/dev/zero of=d/f bs=100000 count=1", "-s 131072"},
      {"strace -f -xx -s 65536 -o log", "echo a > d/f", "without -y"},
      {"strace -y -xx -s 65536 -o log", "echo a > d/f", "strace -f"},
      {full, "echo a > d/f; exit 3", "did not succeed"},
      {full, "echo a > d/f; kill -9 $$", "did not succeed"},
      {full, "echo a > outside; mv outside d/f", "boundary of the directory"},
      {full, "cp script d/f", "walcrash record"},
      {full, "cat d/f; mv d e", "moves the directory under test"},
      {full, "mkdir in/x; echo a > in/y", "earlier change"},
      {full, "sqlite3 -list d/db 'pragma journal_mode=wal; create table t(x)'", "db-shm is mapped"},
      {"exec 7> d/f; " + full, "echo a >&7", "how it was opened"},
      {"echo other > d/f; " + full, "head -c 2 d/f > /dev/null", "--before"},
      {full, "echo a > elsewhere", "give --dir as the log names it"},
  };
  for (const auto& [tracer, script, cause] : cases) {
    CAPTURE(script);
    run(tracer, script);
    const test::Outcome outcome = box.sh(kImport);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, Has(cause));
    CHECK(box.sh("test -e i").status == 1);
  }
}

TEST_CASE_METHOD(RealStrace, "a log is held against the directory after the run") {
  const std::string full(kStrace);
  const std::vector<std::array<std::string, 3>> cases{
      {full + " -e 'trace=!write'", "echo new 1<> d/f", "f differs at byte 0"},
      {full + " -e 'trace=!ftruncate'", "truncate -s 2 d/f", "f has 2 bytes, not 4"},
      {full + " -e 'trace=!/chmod'", "chmod 600 d/f; sync d", "f has the mode 0600"},
      {full + " -e 'trace=!/unlink'", "rm d/f; sync d", "f is missing"},
      {full, "mkdir in/x; sync d", "sub/x was made by no call"},
      {full + " -e inject=fsync:retval=0", "rm d/f; sync d", "INJECTED"},
  };
  for (const auto& [tracer, script, cause] : cases) {
    CAPTURE(script);
    run(tracer, script);
    CHECK_THAT(box.sh(kImport).err, Has(cause));
    CHECK(box.sh("test -e i").status == 1);
  }
}

TEST_CASE_METHOD(RealStrace, "without the right copies of the directory there is no proof") {
  run(kStrace, "echo new 1<> d/f; touch -d @7 d/g; sync d/f d; echo done");
  const auto verdict = [&](std::string_view copies) {
    return box
        .sh(fmt::format("walcrash import strace log --dir \"$PWD/d\" {} -o i && walcrash check i "
                        "--check 'test -s f'",
                        copies))
        .status;
  };
  CHECK(verdict("--before d") == 2);
  box.must("cp -a d late; mv d after");
  CHECK(verdict("--before before") == 3);
  CHECK(verdict("--before late --after after") == 3);
  CHECK(verdict("--before before --after after") == 0);
  CHECK(trace::load(box.path("i")).inodes.back().modified == 7'000'000'000);
}

TEST_CASE_METHOD(RealStrace, "marks that may have sat in a buffer are a limit") {
  const auto limits = [&](std::string_view tracer, std::string_view code) {
    run(tracer, fmt::format("exec perl -e '{}'", code));
    box.must(kImport);
    return trace::load(box.path("i")).recording.limits;
  };
  const std::string_view early = R"(print "saved\n"; unlink "d/f")";
  CHECK_THAT(limits(kStrace, early).at(0), Has("no terminal"));
  CHECK(limits(fmt::format("script -qec '{} sh script' /dev/null; :", kStrace), early).empty());
  run(kStrace, fmt::format("perl -e '{}' | cat", early));
  CHECK_THAT(box.sh(kImport).err, Has("through a pipeline"));
  CHECK(limits(kStrace, R"($| = 1; mkdir "d/n"; print "saved\n"; unlink "d/f")").empty());
}

TEST_CASE_METHOD(RealStrace, "a mapped file can be ignored") {
  run(kStrace, "sqlite3 -list d/db 'pragma journal_mode=wal; create table t(x)'");
  box.must(fmt::format("{} --ignore '*-shm'", kImport));
  CHECK_THAT(listing("i"), Has("write db-wal") && !Has("db-shm"));
}

}  // namespace walcrash::import
