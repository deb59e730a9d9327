// The ordinary call for a request that reads or writes.
#pragma once

#include <sys/uio.h>

#include "walcrash/tracer/async/detour.h"
#include "walcrash/tracer/tracee.h"

namespace walcrash::tracer {

struct TransferRequest {
  bool writes = false;
  bool is_vector = false;
  std::uint64_t fd = 0;
  std::uint64_t address = 0;
  std::uint64_t length = 0;
  std::uint64_t offset = 0;  // all ones for the descriptor's position
  std::uint32_t flags = 0;   // RWF_
};

// `from` is the call at which the tracee stands. It may use the free part of its stack.
inline Invocation transfer_call(const Tracee& tracee, const Invocation& from,
                                TransferRequest what) {
  const std::uint64_t flags = what.flags & ~std::uint32_t{RWF_NOWAIT | RWF_HIPRI};
  if (!what.is_vector && flags == 0 && what.offset != ~0ULL) {
    return call_beside(from, what.writes ? "pwrite64" : "pread64",
                       {what.fd, what.address, what.length, what.offset});
  }
  if (!what.is_vector) {
    constexpr std::uint64_t kPastRedZone = 128 + sizeof(iovec);
    const std::array vector{what.address, what.length};
    what.address = from.stack - kPastRedZone;
    what.length = 1;
    tracee.write(what.address, {reinterpret_cast<const char*>(vector.data()), sizeof vector});
  }
  return call_beside(from, what.writes ? "pwritev2" : "preadv2",
                     {what.fd, what.address, what.length, what.offset, 0, flags});
}

}  // namespace walcrash::tracer
