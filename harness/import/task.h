// What the kernel keeps for a thread, as far as it bears on the directory.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include <boost/icl/interval_map.hpp>

#include "walcrash/trace/trace.h"

namespace walcrash::import {

// A file: in the directory, or else known only by its path.
struct Place {
  std::optional<trace::InodeId> inode;
  std::string outside;     // absolute; empty if it is not known
  bool is_stdout = false;  // the first process's
};

// What `open` makes, and `dup` and `fork` share.
struct OpenFile {
  Place place;
  std::uint64_t number = 0;
  std::uint64_t position = 0;
  int flags = 0;  // O_APPEND and so on
};

struct Descriptor {
  std::shared_ptr<OpenFile> file;
  bool close_on_exec = false;
};

// Only descriptors of the directory's files, and of standard output.
using Descriptors = std::map<std::int64_t, Descriptor>;

struct FilesystemContext {
  Place cwd;
  std::uint32_t umask = 022;
};

// By address, the shared mappings of the directory's files: the file, and what to add to an address
// to get its offset there.
using Mappings = boost::icl::interval_map<std::uint64_t, std::pair<trace::InodeId, std::uint64_t>,
                                          boost::icl::partial_enricher>;

inline Mappings::interval_type addresses(trace::Range range) {
  return Mappings::interval_type::right_open(range.begin, range.end);
}

// The pointers are shared as `clone` asks.
struct Task {
  std::uint32_t group = 0;  // the id of its process
  trace::ProcessId process{};
  std::shared_ptr<Descriptors> descriptors = std::make_shared<Descriptors>();
  std::shared_ptr<FilesystemContext> context = std::make_shared<FilesystemContext>();
  std::shared_ptr<Mappings> mappings = std::make_shared<Mappings>();
};

using Tasks = std::map<std::uint32_t, Task>;

template <typename T>
void unshare(std::shared_ptr<T>& shared) {
  shared = std::make_shared<T>(*shared);
}

}  // namespace walcrash::import
