#include "walcrash/conform/crash_device.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <map>

#include <boost/icl/interval_set.hpp>
#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/process.h"
#include "walcrash/base/scratch.h"
#include "walcrash/base/stop.h"
#include "walcrash/base/text.h"
#include "walcrash/conform/mount.h"
#include "walcrash/conform/workload_directory.h"

namespace walcrash::conform {
namespace {

using enum litmus::Operation::Kind;
using Moments = boost::icl::interval_set<std::size_t>;

// The filesystem did not recover from a crash image.
class Damage : public Error {
 public:
  using Error::Error;
};

// An ordinary user's PATH lacks the folders in which mkfs lies.
std::optional<std::string> find_tool(const std::string& name) {
  const auto found = find_program(name);
  return found ? found : find_program(name, std::vector<std::string>{"PATH=/usr/sbin:/sbin"});
}

void make_filesystem(std::vector<std::string> command, const std::string& device) {
  command[0] = find_tool(command[0]).value_or(command[0]);
  command.push_back(device);
  const Fd output = scratch_file();
  const int status = wait_for(start_process(command, output.get()));
  throw_if_interrupted();
  if (status == 0) return;
  std::string said(2000, '\0');
  said.resize(read_at(output.get(), 0, said, "the output of mkfs"));
  fail("'{}' failed: {}", fmt::join(command, " "), trim(said));
}

// Does something that the kernel or another program might do after `op`.
void disturb(WorkloadDirectory& directory, const litmus::Operation& op, litmus::Random& random) {
  const auto commit = [&] {
    directory.perform(
        {.kind = random.pick({kBackgroundCommit, kBackgroundCommit, kBackgroundFsync})});
  };
  if (!random.one_in(3)) commit();
  // Blocks of the write, one at a time and in any order.
  constexpr std::uint64_t kBlock = LoggedDisk::kBlockSize;
  const std::uint64_t first = op.offset / kBlock;
  const std::uint64_t blocks =
      op.data.empty() ? 0 : ((op.offset + op.data.size() - 1) / kBlock) - first + 1;
  for (std::uint64_t left = std::min(blocks, std::uint64_t{3}); left > 0; --left) {
    if (random.one_in(3)) continue;
    const std::uint64_t offset = (first + random.below(blocks)) * kBlock;
    directory.perform(
        {.kind = kBackgroundWriteback, .path = op.path, .offset = offset, .size = kBlock});
    commit();
    // By now it has arrived, and the next commit may map it.
    if (random.one_in(2)) commit();
  }
}

std::vector<std::string> missing_for(const Filesystem& filesystem) {
  std::vector<std::string> missing;
  if (!can_mount(filesystem.type)) {
    if (errno == ENODEV) {
      missing.push_back(fmt::format("a kernel with {}", filesystem.type));
    } else if (errno == EPERM) {
      missing.emplace_back("root, with the right to mount (CAP_SYS_ADMIN)");
    } else {
      missing.push_back(fmt::format("Linux 5.9 or later (fsopen: {})", errno_text(errno)));
    }
  }
  for (const auto& [what, path] :
       {std::pair("FUSE", "/dev/fuse"), std::pair("loop devices", "/dev/loop-control")}) {
    if (Fd(::open(path, O_RDWR | O_CLOEXEC))) continue;
    missing.push_back(fmt::format("{} ({}: {})", what, path, errno_text(errno)));
  }
  if (!find_tool(filesystem.mkfs[0])) missing.push_back("the program " + filesystem.mkfs[0]);
  return missing;
}

}  // namespace

void require_means(const Filesystem& filesystem, std::string_view advice) {
  const std::vector<std::string> missing = missing_for(filesystem);
  if (missing.empty()) return;
  fail("cannot crash a real {} here. Missing: {}{}", filesystem.name, fmt::join(missing, "; "),
       advice);
}

CrashDevice::CrashDevice(Filesystem filesystem) : filesystem_(std::move(filesystem)) {
  make_filesystem(filesystem_.mkfs, device_.path());
  device_.drop_cache();
  formatted_ = disk_.log().size();
}

Crashes CrashDevice::crash(const litmus::Program& workload, unsigned runs, std::uint64_t seed) {
  Crashes crashes;
  litmus::Random random(seed);
  std::map<litmus::Listing, Moments> moments_of;
  for (unsigned run = 0; run < runs; ++run) {
    const std::vector<Image> images = record(workload, /*quiet=*/run == 0, random);
    for (const Image& image : images) {
      ++crashes.images;
      try {
        moments_of[recover(images.back().prefix, image)].add(
            Moments::interval_type::closed(image.first, image.last));
      } catch (const Damage& damage) {
        crashes.damage.insert(
            fmt::format("after {}: {}", counted(image.first, "call"), damage.what()));
      }
    }
  }

  for (const auto& [tree, moments] : moments_of) {
    for (const auto& span : moments) {
      crashes.sightings.push_back({filesystem_.name, first(span), last(span), tree});
    }
  }
  return crashes;
}

void CrashDevice::show(std::size_t log_length, const Image& image) {
  throw_if_interrupted();
  device_.wait_until_unused();
  // Before the rewind, so that nothing dirty lands on the image; after it, in case udev has read.
  device_.drop_cache();
  disk_.rewind(log_length, image.prefix, image.extra);
  device_.drop_cache();
}

Fd CrashDevice::mount(std::size_t log_length, const Image& image) {
  show(log_length, image);
  return mount_detached(filesystem_.type, {"source=" + device_.path(), filesystem_.option});
}

Fd CrashDevice::mount_fresh() {
  Fd top = mount(formatted_, {.prefix = formatted_});
  if (!top) fail_errno("cannot mount a fresh {} on {}", filesystem_.name, device_.path());
  disk_.set_moment(0);
  return top;
}

void CrashDevice::save(std::size_t log_length, const Image& image, const std::string& path) {
  show(log_length, image);
  OutputFile file(path);
  file.make_private();
  std::array<char, LoggedDisk::kBlockSize> bytes{};
  for (std::size_t block = 0; block < LoggedDisk::kBlocks; ++block) {
    disk_.read(block, bytes);
    file.write({bytes.data(), bytes.size()});
  }
  file.commit();
}

std::vector<Image> CrashDevice::record(const litmus::Program& workload, bool quiet,
                                       litmus::Random& random) {
  const Fd top = mount_fresh();
  WorkloadDirectory directory(top, workload.start);
  const std::size_t begin = disk_.log().size();

  if (quiet || !random.one_in(4)) disk_.hold_back(LoggedDisk::Hold::kFileData);
  std::size_t returned = 0;
  for (const litmus::Operation& op : workload.ops) {
    directory.perform(op);
    disk_.set_moment(++returned);
    if (!quiet) disturb(directory, op, random);
  }
  directory.perform({.kind = kBackgroundCommit});
  if (!quiet && random.one_in(2)) directory.perform({.kind = kSyncfs});
  const std::span<const LoggedDisk::Record> log = disk_.log();
  disk_.hold_back(LoggedDisk::Hold::kNothing);
  return crash_images(log, begin, returned, random);
}

Fd CrashDevice::mount_crashed(std::size_t log_length, const Image& image) {
  if (disk_.overflowed()) fail("the workload writes more than the disk can log; make it smaller");
  Fd top = mount(log_length, image);
  const int error = errno;
  if (!top && (error == ENOMEM || error == EBUSY || error == EMFILE || error == EINTR)) {
    throw_if_interrupted();
    fail("cannot mount {}: {}", device_.path(), errno_text(error));
  }
  if (!top) throw Damage("the image cannot be mounted: " + errno_text(error));
  return top;
}

litmus::Listing CrashDevice::recover(std::size_t log_length, const Image& image) {
  const Fd top = mount_crashed(log_length, image);
  try {
    return WorkloadDirectory::read(top);
  } catch (const Error& failure) {
    throw Damage(failure.what());
  }
}

}  // namespace walcrash::conform
