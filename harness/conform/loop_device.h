#pragma once

#include <string>

#include "walcrash/base/file.h"

namespace walcrash::conform {

// A free loop device, attached to a file. The kernel detaches it when its last user is gone.
class LoopDevice {
 public:
  LoopDevice(const Fd& file, unsigned block_size);

  const std::string& path() const { return path_; }

  // Returns once no filesystem is mounted on it.
  void wait_until_unused() const;
  void drop_cache() const;

 private:
  std::string path_;
  Fd device_;
};

}  // namespace walcrash::conform
