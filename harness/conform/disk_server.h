#pragma once

#include <sys/types.h>

#include "walcrash/base/file.h"
#include "walcrash/conform/logged_disk.h"

namespace walcrash::conform {

// Serves a LoggedDisk as one file, through FUSE. The server is a process of its own, which ends
// when the file is closed: a thread would die with a killed caller, whose last writes would then
// wait for it for ever. Make it before starting any thread.
class DiskServer {
 public:
  explicit DiskServer(LoggedDisk& disk);
  DiskServer(const DiskServer&) = delete;
  DiskServer& operator=(const DiskServer&) = delete;
  ~DiskServer();

  // Takes only whole blocks. The server must outlive whatever holds what this returns.
  Fd open() const;

 private:
  Fd mount_;
  pid_t process_ = -1;
};

}  // namespace walcrash::conform
