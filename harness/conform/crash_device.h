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

// Throws an Error that says what this machine or this user lacks for a CrashDevice.
void require_means(const Filesystem& filesystem, std::string_view advice = {});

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

  // The steps of that. Only one mount at a time: each lasts until its descriptors are closed.
  // As mkfs left it, at moment 0.
  Fd mount_fresh();
  // Recovers an image of a log that is `log_length` long. Throws Error if that fails.
  Fd mount_crashed(std::size_t log_length, const Image& image);
  LoggedDisk& disk() { return disk_; }
  // Writes the image as the crash left it, before any recovery.
  void save(std::size_t log_length, const Image& image, const std::string& path);

 private:
  void show(std::size_t log_length, const Image& image);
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
