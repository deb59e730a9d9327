// Interleavings and damage that a real run does not give on demand.
#include <sstream>

#include "support/catch.h"
#include "walcrash/import/strace.h"
#include "walcrash/trace/describe.h"

namespace walcrash::import {
namespace {

using test::Has;

// Process 1 has /d/f open as descriptor 3, and process 2 is its thread.
constexpr std::string_view kStart = R"(1 execve("/bin/p", ["p"], 0x1) = 0
1 set_tid_address(0x1) = 1
1 openat(AT_FDCWD</>, "d/f", O_RDWR|O_CREAT, 0666) = 3</d/f>
1 clone(child_stack=0x1, flags=CLONE_VM|CLONE_FILES|CLONE_THREAD) = 2
)";

trace::Trace imported(std::string_view lines, std::string_view end = "1 exit_group(0) = ?\n") {
  std::istringstream log(std::string(kStart).append(lines).append(end));
  return from_strace(log, {}, {.log_name = "log", .directory = "/d"});
}

// Without the first event and the last.
std::string middle(const trace::Trace& trace) {
  std::string text;
  const auto all = trace::describe_all(trace);
  for (std::size_t i = 1; i + 1 < all.size(); ++i) text += all.at(i).text + ";";
  return text;
}

}  // namespace

TEST_CASE("a sync covers only what had returned before it began") {
  const trace::Trace trace = imported(R"(1 pwrite64(3</d/f>, "a", 1, 0 <unfinished ...>
2 fsync(3</d/f> <unfinished ...>
1 <... pwrite64 resumed>) = 1
2 <... fsync resumed>) = 0
2 fsync(3</d/f>) = -1 EIO (Input/output error)
2 fsync(3</d/f>) = -1 EINVAL (Invalid argument)
)");
  CHECK(middle(trace) == "write f (1 byte at 0);fsync f;fsync f failed: Input/output error;");
  CHECK(std::get<trace::Sync>(trace.events.at(2).action).began == trace::EventId{1});
}

TEST_CASE("a mark counts from the start of its call") {
  CHECK(middle(imported(R"(1 write(1<pipe:[1]>, "done\n", 5 <unfinished ...>
2 fsync(3</d/f>) = 0
1 <... write resumed>) = 5
)")) == "mark \"done\";fsync f;");
}

TEST_CASE("a child may run, and a descriptor be used again, before the call returns") {
  CHECK(middle(imported(R"(1 vfork( <unfinished ...>
7 write(3</d/f>, "child", 5) = 2
1 <... vfork resumed>) = 7
1 close(3</d/f> <unfinished ...>
2 creat("/d/g", 0666) = 3</d/g>
1 <... close resumed>) = 0
2 write(3</d/g>, "g", 1) = 1
7 write(3</d/f>, "ild", 3) = ? ERESTARTSYS (To be restarted if SA_RESTART is set)
7 write(3</d/f>, "ild", 3) = 3
)")) == "write f (2 bytes at 0);create g;write g (1 byte at 0);write f (3 bytes at 2);");
}

TEST_CASE("writes at one time to different bytes are imported") {
  CHECK(middle(imported(R"(1 pwrite64(3</d/f>, "a", 1, 0 <unfinished ...>
2 pwrite64(3</d/f>, "b", 1, 1) = 1
1 <... pwrite64 resumed>) = 1
)")) == "write f (1 byte at 1);write f (1 byte at 0);");
}

TEST_CASE("queries and failed calls change nothing") {
  CHECK(middle(imported(R"(1 fcntl(3</d/f>, F_DUPFD_QUERY, 3</d/f>) = 1
1 ioctl(3</d/f>, FS_IOC_MEASURE_VERITY, 0x1) = 0
1 ioctl(3</d/f>, _IOC(_IOC_READ, 0x66, 0x99, 0x8), 0x1) = 0
1 syscall_0x999(0x3, 0) = -1 ENOSYS (Function not implemented)
1 fsync(3</d/f>) = 0 (DELAYED) <0.1>
1 write(1<pipe:[1]>, "done\n", 5) = 5
)")) == "fsync f;mark \"done\";");
}

TEST_CASE("msync syncs what a mapping shows, unless its file was opened only to read") {
  CHECK(middle(imported(R"(1 openat(AT_FDCWD</>, "d/f", O_RDONLY) = 4</d/f>
1 mmap(NULL, 4096, PROT_READ, MAP_SHARED, 4</d/f>, 0) = 0x10000
1 mmap(NULL, 12288, PROT_READ, MAP_SHARED, 3</d/f>, 0x1000) = 0x11000
1 munmap(0x12000, 1) = 0
1 msync(0x10000, 16384, MS_SYNC) = 0
)")) == "msync f (4096 bytes at 4096);msync f (4096 bytes at 12288);");
}

TEST_CASE("what a log cannot tell is refused, with its line") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 write(3</d/f>, \"a\", 1 <unfinished ...>\n2 write(3</d/f>, \"b\", 1) = 1\n"
       "1 <... write resumed>) = 1\n",
       "which came first"},
      {"1 ftruncate(3</d/f>, 0 <unfinished ...>\n2 pwrite64(3</d/f>, \"b\", 1, 5) = 1\n"
       "1 <... ftruncate resumed>) = 0\n",
       "which came first"},
      {"1 unlink(\"/d/f\" <unfinished ...>\n2 creat(\"/d/f\", 0666) = 4</d/f>\n"
       "1 <... unlink resumed>) = 0\n",
       "which came first"},
      {"2 write(3</d/f>, \"a\", 1 <unfinished ...>\n2 +++ killed by SIGKILL +++\n",
       "never returned"},
      {"1 fallocate(3</d/f>, 0, 0, 9) = -1 ENOSPC (No space)\n", "how much it did"},
      {"1 fallocate(3</d/f>, FALLOC_FL_COLLAPSE_RANGE, 0, 9) = 0\n", "FALLOC_FL_COLLAPSE_RANGE"},
      {"1 writev(3</d/f>, [{iov_base=\"a\"..., iov_len=2}, {iov_base=\"bc\", iov_len=2}], 2) = 3\n",
       "cut off"},
      {"1 ioctl(3</d/f>, BTRFS_IOC_CLONE or FICLONE, 4) = 0\n", "FICLONE"},
      {"1 pwritev2(3</d/f>, [{iov_base=\"a\", iov_len=1}], 1, 0, 0x400 /* RWF_??? */) = 1\n",
       "the flag 0x400 is not understood"},
      {"1 openat(AT_FDCWD</>, \"d/f\", O_RDWR|O_NOVEL) = 4</d/f>\n", "the flag O_NOVEL"},
      {"1 ftruncate64(3</d/f>, 0) = 0\n", "ftruncate64"},
      {"1 fcntl(3</d/f>, 0x4d2 /* F_??? */, 0) = 0\n", "the command 0x4d2"},
      {"1 fsync(3</d/f>) = 0 (INJECTED)\n", "INJECTED"},
      {"1 fsync(3</d/f>) = 0 (POSTPONED) <0.1>\n", "the remark"},
      {"1 +++ moved away +++\n", "is not a call"},
      {"1 io_uring_setup(8, {}) = 4<anon_inode:[io_uring]>\n", "io_uring_setup"},
      {"1 syscall_0x1c4(0x3, 0) = 0\n", "does not show what this call does"},
      {"1 syncfs(4</elsewhere>) = 0\n", "filesystem"},
      {"9 fsync(3</d/f>) = 0\n", "where process 9 came from"},
      {"1 <... fsync resumed>) = 0\n", "lost lines"},
      {"1 unlink(\"/d/missing\") = 0\n", "--before"},
      {"1 write(3</d/f>, \"ab\n", "middle of a call"},
  };
  for (const auto& [lines, cause] : cases) {
    CHECK_THROWS_WITH(imported(lines), Has("log:5: ") && Has(cause));
  }
  CHECK_THROWS_WITH(imported("", ""), Has("ends before the program does"));
  CHECK_THROWS_WITH(imported("1 mmap(NULL, 9, PROT_READ, MAP_SHARED, 3</d/f>, 0) = 0x1000\n"
                             "2 mprotect(0x1000, 4096, PROT_READ|PROT_WRITE) = 0\n"),
                    Has("mapped shared and writable"));
}

}  // namespace walcrash::import
