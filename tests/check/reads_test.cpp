// Each kind of read, as the only thing that stands between a broken workload and "proved".
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <thread>
#include <vector>

#include "fixture.h"
#include "support/catch.h"
#include "walcrash/base/error.h"

namespace walcrash::test {
namespace {

using result::Verdict;

// One change, made with and without the sync that it needs.
class Change {
 public:
  Change(const std::string& setup, const std::string& change, const std::string& sync)
      : broken_(setup, change + "; echo done"),
        correct_(setup, change + "; " + sync + "; echo done") {}

  // Returns the observers that got a wrong verdict. They may fail: that is part of what they show.
  std::string misjudged(const std::vector<std::string>& observers,
                        const std::vector<std::string>& environment = {}) const {
    std::string wrong;
    for (const std::string& observer : observers) {
      check::Commands commands = observing("(" + observer + ") 2>&1; echo $?");
      commands.environment = environment;
      try {
        if (broken_.prove(commands).verdict != Verdict::kViolation) fail("no violation");
        if (correct_.prove(commands).verdict != Verdict::kProved) fail("not proved");
      } catch (const Error& error) {
        wrong += fmt::format("{}: {}\n", observer, error.what());
      }
    }
    return wrong;
  }

 private:
  Recorded broken_;
  Recorded correct_;
};

std::string put(const std::string& bytes, int offset, const std::string& file = "f") {
  return fmt::format("printf {} | dd of={} bs=64 oflag=seek_bytes seek={} conv=notrunc status=none",
                     bytes, file, offset);
}

std::vector<std::string> probes(const std::vector<std::string>& reads, const std::string& path) {
  std::vector<std::string> observers;
  for (const std::string& read : reads) observers.push_back("probe " + read + " " + path);
  return observers;
}

constexpr const char* kFourPages = "yes | head -c 16384 > f";

// Answers each descriptor that it is sent with four of the file's bytes. It is not traced.
class Server {
 public:
  explicit Server(const std::string& path) : socket_(::socket(AF_UNIX, SOCK_STREAM, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    REQUIRE(::bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
    ::listen(socket_.get(), 1);
    thread_ = std::jthread([this] {
      while (const Fd client{::accept(socket_.get(), nullptr, nullptr)}) serve(client.get());
    });
  }
  ~Server() { ::shutdown(socket_.get(), SHUT_RDWR); }

 private:
  static void serve(int client) {
    std::array<char, 4> bytes{};
    iovec buffer{bytes.data(), 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{.msg_iov = &buffer,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
    if (::recvmsg(client, &message, 0) != 1) return;
    int passed = -1;
    std::memcpy(&passed, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof passed);
    ::send(client, bytes.data(), read_at(Fd(passed).get(), 8200, bytes, "a file"), MSG_NOSIGNAL);
  }

  Fd socket_;
  std::jthread thread_;
};

TEST_CASE("every way to read a file's bytes finds a lost write") {
  const Change write(std::string(kFourPages) + "; ln f twin", put("NEW!", 8200), "sync f");
  CHECK(write.misjudged(probes({"read", "pread", "readv", "preadv", "preadv2", "thread",
                                "shared-position", "mmap", "mremap", "remap_file_pages", "sendfile",
                                "splice", "copy_file_range", "copy-within", "by-handle"},
                               "f")) == "");
  CHECK(write.misjudged({"probe pread twin", "probe pread /dev/stdin < f",
                         "exec 5< f; rm f twin; probe pread /proc/self/fd/5",
                         "cp f ../copy; cksum < ../copy"}) == "");
  const Sandbox sandbox;
  const Server server(sandbox.path("socket"));
  CHECK(write.misjudged({"probe pass f"}, {"SERVER=" + sandbox.path("socket")}) == "");
}

TEST_CASE("bytes stay the state's until the checker has really replaced them") {
  const Change write(kFourPages, put("NEW!", 8200), "sync f");
  CHECK(write.misjudged(probes({"partly-overwritten", "failed-write", "faulty-write",
                                "appending-pwrite", "cut-behind", "failed-cut", "collapsed"},
                               "f")) == "");
  CHECK(write.misjudged(
            {"mv f g; probe pread g", "ln f g; rm f; probe pread g",
             "mkdir m; mv f m; mv m n; probe pread n/f", "mv f ../moved; probe pread ../moved",
             "ln -f f ../linked; probe pread ../linked", "mv f g; echo mine > f; probe pread g"}) ==
        "");
}

TEST_CASE("executing a file reads it, and its interpreter") {
  const Change write(R"(printf '#!/bin/sh\necho old\n' > f; echo '#!f' > via; chmod +x f via)",
                     put("new", 15), "sync f");
  CHECK(write.misjudged({"./f", "./via", "PATH=$WALCRASH_DIR; f", ". ./f"}) == "");
  const Change target("cp /bin/true f; chmod +x f", put("XXXX", 0), "sync f");
  CHECK(target.misjudged({"probe execve ./f"}) == "");
  const Change name("echo '#!./new' > via; chmod +x via", "ln -s /bin/true new", "sync .");
  CHECK(name.misjudged({"./via"}) == "");
}

TEST_CASE("every way to learn a file's size finds a lost truncation") {
  const Change grow("echo x > f", "truncate -s 9000 f", "sync f");
  CHECK(grow.misjudged(probes({"seek-end", "seek-hole", "fstat", "fionread", "append", "rwf-append",
                               "write-then-end", "pread", "splice", "mmap"},
                              "f")) == "");
  CHECK(grow.misjudged({"stat -c %s f", "find . -name f -size +2", "ls -l", "du -k f"}) == "");
}

TEST_CASE("looking for holes finds a lost write") {
  const Change fill("truncate -s 16384 f", put("NEW!", 8200), "sync f");
  CHECK(fill.misjudged(probes({"seek-data", "seek-hole", "fiemap"}, "f")) == "");
}

TEST_CASE("every call that takes a path finds a lost name") {
  const Change create("mkdir sub; echo x > f", ": > sub/new", "sync sub");
  CHECK(create.misjudged(probes(
            {"open",   "open-path", "open-excl",   "openat2",   "access",    "readlink", "chdir",
             "statfs", "getxattr",  "setxattr",    "utimensat", "inotify",   "chmod",    "truncate",
             "execve", "mkdir",     "mkfifo",      "symlink",   "link-from", "link-to",  "unlink",
             "rmdir",  "rename-to", "rename-from", "bind",      "connect"},
            "sub/new")) == "");
  CHECK(create.misjudged(probes({"rmdir", "rmdir-at", "rename-onto"}, "sub")) == "");
  CHECK(create.misjudged({"ls sub", "echo */*", "rm -rv sub"}) == "");
}

TEST_CASE("every way along a path finds a lost name") {
  const Change create("mkdir sub; ln -s sub/new near; ln -s sub far", "mkdir sub/new", "sync sub");
  CHECK(
      create.misjudged(
          {"probe access near", "probe access far/new", "probe access sub/new/../../far",
           "probe access sub/new/.", "probe access \"$WALCRASH_DIR/sub/new\"",
           "probe access ../*/sub/new", "probe openat2 /sub/new",
           "probe access /proc/self/cwd/sub/new", "cd /; probe access /proc/self/root$OLDPWD/near",
           "exec 5< sub; cd /; probe access /dev/fd/5/new", "cd sub; probe access new",
           "mv sub moved; probe access moved/new", "mv sub x; mkdir sub; probe access x/new",
           "cd sub; mv ../sub ../x; probe access new",
           "ln -sfn \"$PWD/sub\" ../door; probe access ../door/new",
           "rm -rf ../out; mv sub ../out; probe access ../out/new",
           R"(d=$(mktemp -u); test -e $d/new; ln -s "$PWD/sub" $d; probe access $d/new; rm $d)"}) ==
      "");
}

TEST_CASE("a directory's link count is fixed, so new folders in it make no classes") {
  const Recorded run("mkdir sub; echo x > f", "mkdir $(seq 12) $(seq -f sub/%g 12)");
  const std::string links =
      "stat -c %h . sub; stat -c %h - < sub; find . -maxdepth 0 -printf '%n\\n'";
  CHECK(run.ask(checking(links)).output == "1\n1\n1\n1\n");
  const result::Result result = run.prove(checking(links + "; cat f"));
  CHECK(result.verdict == Verdict::kProved);
  CHECK(result.checker_runs < 10);
}

TEST_CASE("every way to read extended attributes finds their loss") {
  const Change set("echo x > f", "probe setxattr f > /dev/null", "sync f");
  CHECK(set.misjudged({"probe getxattr f", "probe dump f", "cp -a f g; probe getxattr g"}) == "");
}

TEST_CASE("link counts and identities find a lost link") {
  const Change link("mkdir sub; echo x > f", "ln f sub/g", "sync sub");
  CHECK(link.misjudged({"stat -c %h f", "ln f mine; stat -c %h mine",
                        "exec 5< f; rm f; stat -L -c %h /dev/fd/5"}) == "");
  const Change replace("echo x > f; ln f g; echo x > t", "mv t g", "sync .");
  CHECK(replace.misjudged({"test f -ef g", "stat -c %h f"}) == "");
}

TEST_CASE("modes find a lost chmod") {
  const Change mode("echo '#!/bin/true' > f", "chmod +x f", "sync f");
  CHECK(mode.misjudged({"stat -c %a f", "probe access-x f", "probe execve ./f",
                        "chmod g+w f; stat -c %a f"}) == "");
}

TEST_CASE("without root, whatever a mode or a group decides finds its loss") {
  CHECK(as_ordinary_user([] {
          const Change file("echo x > f", "chmod 400 f", "sync f");
          const Change closed("mkdir s; echo x > s/f", "chmod 500 s", "sync s");
          std::string wrong =
              file.misjudged({"echo y >> f", "probe truncate f", "test -w f"}) +
              closed.misjudged({"probe unlink s/f", "probe mkdir s/g", "probe rename-from s/f"});
          if (Sandbox().must("id -G").find(' ') != std::string::npos) {
            const Change group("echo x > f", "chgrp $(id -G | tr ' ' '\\n' | tail -n 1) f",
                               "sync f");
            wrong += group.misjudged({"stat -c %g f"});
          }
          if (!wrong.empty()) fail("{}", wrong);
        }) == "");
}

TEST_CASE("a checker that drops root finds a lost mode or owner on its way") {
  if (::geteuid() != 0) {
    fmt::print("SKIPPED: needs root\n");
    return;
  }
  const std::string as_nobody = "setpriv --reuid=65534 --regid=65534 --clear-groups ";
  const std::vector<std::string> observers{as_nobody + "cat \"$WALCRASH_DIR/s/f\"",
                                           as_nobody + "env -C s true"};
  const std::string setup = "chmod 755 .; mkdir -m 700 s; echo x > s/f; chmod 644 s/f";
  CHECK(Change(setup, "chmod 711 s", "sync s").misjudged(observers) == "");
  CHECK(Change(setup, "chown 65534 s", "sync s").misjudged(observers) == "");
}

TEST_CASE("the marks and the exit are inputs") {
  const Recorded broken(":", ": > f; echo done");
  const Recorded correct(":", ": > f; sync .; echo done");
  const std::string checker = GENERATE(R"(! grep -q done "$WALCRASH_MARKS" || test -e f)",
                                       R"(! test -s "$WALCRASH_MARKS" || test -e f)",
                                       R"(test -e f || ! read -r line < ../marks)",
                                       R"(test "$WALCRASH_EXITED" = 0 || test -e f)");
  INFO(checker);
  CHECK(broken.prove(checking(checker)).verdict == Verdict::kViolation);
  CHECK(correct.prove(checking(checker)).verdict == Verdict::kProved);
}

TEST_CASE("what a checker does not depend on does not multiply the states") {
  // Any of these, if it were read, would make at least 256 classes.
  const Recorded busy(
      "yes | head -c 65536 > f; echo x > g; mkdir sub",
      "yes n | dd of=f bs=512 count=8 seek=16 conv=notrunc iflag=fullblock; "
      "cd sub; touch 1 2 3 4 5 6 7 8; cd ..; for i in 1 2 3 4 5 6 7 8; do touch $i; "
      "done");
  const std::string checker =
      GENERATE("cat g", "head -c 8192 f", "tail -c 4096 f", "stat f sub", "ls -ld g sub/..",
               "probe overwritten f", "probe cut-and-grown f", "echo mine > f; cat f",
               "mv f h; mv sub other", "rm f", "echo more >> f", "mkdir m; mv f m",
               "test -t 0 < f; sync f", "test -e g && probe tmpfile sub",
               "dd if=/dev/zero of=f bs=4096 seek=2 count=1 conv=notrunc; cat f");
  INFO(checker);
  const result::Result result = busy.prove(checking(checker), 512);
  CHECK(result.verdict == Verdict::kProved);
  CHECK(result.checker_runs < 30);
}

}  // namespace
}  // namespace walcrash::test
