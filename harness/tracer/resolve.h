// Finds the file that a tracee's call is about, as the kernel will.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "walcrash/base/file.h"
#include "walcrash/tracer/calls.h"
#include "walcrash/tracer/tracee.h"

namespace walcrash::tracer {

// The kernel gives it to another file once this one is gone.
struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  static FileId of(const struct stat& status) { return {status.st_dev, status.st_ino}; }
  auto operator<=>(const FileId&) const = default;
};

// A file of any type, held open with O_PATH; or none.
struct Handle {
  Fd fd;
  struct stat status{};  // when it was opened

  // `name` is relative to the descriptor `directory`. On failure errno says why.
  static Handle open(int directory, const std::string& name, bool follow);

  explicit operator bool() const { return static_cast<bool>(fd); }
  FileId id() const { return FileId::of(status); }
  // The link in /proc through which it can be opened.
  std::string link() const;
  // Of a symlink. If it is empty, errno says why.
  std::string target() const;
};

struct Resolved {
  Handle file;       // none if there is no such file
  Handle directory;  // holds, or would hold, `name`. None if the walk failed earlier, and if the
                     // file was reached by a descriptor, a link in /proc, "/", "." or ".."
  std::string name;
};

// Hears of each lookup on the way, before it is made: failed ones and ".." too, but not ".".
using OnLookup = std::function<void(const Handle& directory, std::string_view name)>;

struct PathQuery {
  int start = 0;         // the tracee's descriptor, or AT_FDCWD
  std::string path;      // empty for `start` itself
  bool follow = true;    // a link in last place
  bool in_root = false;  // RESOLVE_IN_ROOT
};

Resolved resolve(const Tracee& tracee, const PathQuery& query, const OnLookup& on_lookup = {});

// What a call's arguments ask for. Empty if it has no such operand, or if that cannot be valid.
// The first is kFd with kPath or kName, or a socket's path; the second is kNewFd with kNewName.
std::optional<PathQuery> first_operand(const Tracee& tracee, const Invocation& call);
std::optional<PathQuery> second_operand(const Tracee& tracee, const Invocation& call);

// The O_ flags of any Op::kOpen or Op::kOpenByHandle, without those that O_PATH cancels.
int open_flags(const Tracee& tracee, const Invocation& call);

}  // namespace walcrash::tracer
