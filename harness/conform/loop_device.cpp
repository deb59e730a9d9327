#include "walcrash/conform/loop_device.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/loop.h>
#include <sys/ioctl.h>

#include <thread>

#include "walcrash/base/error.h"
#include "walcrash/base/stop.h"

namespace walcrash::conform {
namespace {

constexpr double kPatienceSeconds = 60;

// After a failure with EBUSY, pauses and says to try again, for a while.
bool should_retry(const Deadline& deadline) {
  if (errno != EBUSY || deadline.passed()) return false;
  throw_if_interrupted();
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return true;
}

}  // namespace

LoopDevice::LoopDevice(const Fd& file, unsigned block_size) {
  const Fd control = open_file("/dev/loop-control", O_RDWR);
  loop_config config{};
  config.fd = static_cast<unsigned>(file.get());
  config.block_size = block_size;
  config.info.lo_flags = LO_FLAGS_AUTOCLEAR;
  const Deadline deadline = Deadline::after(kPatienceSeconds);
  // Someone else may take the free device first; the kernel then refuses it to us.
  do {
    const int number = ::ioctl(control.get(), LOOP_CTL_GET_FREE);
    if (number < 0) fail_errno("cannot get a free loop device");
    path_ = fmt::format("/dev/loop{}", number);
    device_ = open_file(path_, O_RDWR);
    if (::ioctl(device_.get(), LOOP_CONFIGURE, &config) == 0) return;
  } while (should_retry(deadline));
  fail_errno("cannot attach {} to the logged disk", path_);
}

void LoopDevice::wait_until_unused() const {
  const Deadline deadline = Deadline::after(kPatienceSeconds);
  while (!Fd(::open(path_.c_str(), O_RDONLY | O_EXCL | O_CLOEXEC))) {
    if (!should_retry(deadline)) fail_errno("{} is still in use after unmounting", path_);
  }
}

void LoopDevice::drop_cache() const {
  if (::ioctl(device_.get(), BLKFLSBUF, 0) != 0) fail_errno("cannot drop the cache of {}", path_);
}

}  // namespace walcrash::conform
