// Hides from a checker what the filesystem remembers of earlier states, or knows of things that the
// checker has not read. Either would make its answer vary with no read to account for it.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "walcrash/check/reads/stopped_call.h"
#include "walcrash/tracer/descriptors.h"

namespace walcrash::check {

// For a call of the stat family on a file of the state whose real status is `status`: a directory
// has one block and one link, as on Btrfs, and a file of up to 64 MiB has as many blocks as its
// size needs.
void normalize_status(StoppedCall& call, const struct stat& status);

// Lists directories of the state in an order that depends on the names alone. Serves one run.
class Listings {
 public:
  struct Entry {
    std::uint64_t position = 0;
    std::string name;
    std::uint64_t inode = 0;
    unsigned char type = 0;

    auto operator<=>(const Entry&) const = default;
  };

  // Answers a getdents64.
  void answer(StoppedCall& call, const tracer::Descriptor& directory);

 private:
  // Those that are under way, as they were at their start. POSIX allows that.
  std::map<tracer::FileId, std::vector<Entry>> entries_;
};

}  // namespace walcrash::check
