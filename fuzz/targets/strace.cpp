// Logs of strace, for a directory /d that holds a file f, a directory sub and a symlink l to it.
#include "walcrash/import/strace.h"

#include <sstream>

#include "target.h"
#include "walcrash/trace/describe.h"

namespace walcrash::fuzz {
namespace {

trace::Trace starting_directory() {
  trace::Trace start;
  const auto add = [&](std::string_view name, const trace::Inode& inode) {
    const trace::InodeId id = start.inodes.add(inode);
    start.inodes[trace::Roots::kFirst].entries[start.names.intern(name)] = id;
  };
  add("f", {.size = 4, .extents = {{0, start.payloads->add("old\n")}}});
  add("sub", {.type = trace::FileType::kDirectory});
  add("l", {.type = trace::FileType::kSymlink, .target = "sub"});
  return start;
}

}  // namespace

Shape shape() {
  return {};
}

void run(std::string_view input) {
  std::istringstream log{std::string(input)};
  trace::Trace trace;
  const import::Options options{.log_name = "log", .directory = "/d", .ignore = {"*.pid"}};
  if (accepted(input, [&] { trace = import::from_strace(log, starting_directory(), options); })) {
    trace::describe_all(trace);
  }
}

}  // namespace walcrash::fuzz
