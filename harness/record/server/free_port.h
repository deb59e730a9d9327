#pragma once

#include <cstdint>

#include "walcrash/base/file.h"

namespace walcrash::record {

// A TCP port that nothing uses. While this lives, no walcrash on this machine chooses it again, and
// the kernel gives it to no client, unless it keeps all ports for those. Throws Error.
class FreePort {
 public:
  FreePort();

  std::uint16_t number() const { return number_; }

 private:
  std::uint16_t number_ = 0;
  Fd claim_;
};

}  // namespace walcrash::record
