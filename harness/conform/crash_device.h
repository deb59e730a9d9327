// A real filesystem on a logged disk, to run workloads on and to crash.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "walcrash/conform/disk_server.h"
#include "walcrash/conform/filesystem.h"
#include "walcrash/conform/images.h"
#include "walcrash/conform/loop_device.h"
#include "walcrash/litmus/case.h"

namespace walcrash::conform {

// What this machine or this user lacks for a CrashDevice, a phrase each.
std::vector<std::string> missing_for(const Filesystem& filesystem);

struct Crashes {
  std::vector<litmus::Sighting> sightings;
  std::set<std::string> damage;  // why an image could not be mounted or read
  std::size_t images = 0;
};

// It makes no file and no mount point. Its memory, loop device and mounts hang on its descriptors,
// so the kernel frees them however the process ends.
class CrashDevice {
 public:
  explicit CrashDevice(Filesystem filesystem);

  // Runs the workload `runs` times, amid different background activity, and reads the crash images
  // of each. The seed fixes all but the kernel's timing.
  Crashes crash(const litmus::Program& workload, unsigned runs, std::uint64_t seed);

 private:
  Fd mount(std::size_t log_length, const Image& image);
  std::vector<Image> record(const litmus::Program& workload, bool quiet, litmus::Random& random);
  litmus::Listing recover(std::size_t log_length, const Image& image);

  Filesystem filesystem_;
  LoggedDisk disk_;
  DiskServer server_{disk_};
  LoopDevice device_{server_.open(), LoggedDisk::kBlockSize};
  std::size_t formatted_ = 0;  // the length of the log after mkfs
};

}  // namespace walcrash::conform
