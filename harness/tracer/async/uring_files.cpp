// The registered files of a ring. An ordinary call needs a descriptor, and the program may close
// its own. So it is made to keep a duplicate of each: a shadow.
#include <fcntl.h>

#include <cerrno>

#include <fmt/format.h>

#include "walcrash/base/id.h"
#include "walcrash/tracer/async/uring.h"

namespace walcrash::tracer {
namespace {

using uring::Registration;

constexpr int kSkippedSlot = -2;  // IORING_REGISTER_FILES_SKIP
constexpr std::uint32_t kMostSlots = 1U << 20U;

struct SlotList {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  std::uint64_t fds = 0;  // the address of the descriptors
};

SlotList slots_in(const Tracee& tracee, const Invocation& call) {
  const auto what = static_cast<Registration>(call.values[1]);
  const std::uint64_t argument = call.values[2];
  const auto count = static_cast<std::uint32_t>(call.values[3]);
  const auto word = [&](std::uint64_t at) {
    return tracee.read_value<std::uint32_t>(argument + at).value_or(0);
  };
  const auto address = [&](std::uint64_t at) {
    return tracee.read_value<std::uint64_t>(argument + at).value_or(0);
  };
  switch (what) {
    case Registration::kFiles: return {0, count, argument};
    case Registration::kFiles2: return {0, word(0), address(16)};
    case Registration::kFilesUpdate: return {word(0), count, address(8)};
    case Registration::kFilesUpdate2: return {word(0), word(24), address(8)};
    default: return {};
  }
}

}  // namespace

Detour Uring::register_with(const Tracee& tracee, const Invocation& call, Ring& ring) {
  const auto number = static_cast<std::uint32_t>(call.values[1]);
  const auto what = static_cast<Registration>(number);
  if (number > index_of(Registration::kLastKnown) || what == Registration::kRingFds ||
      what == Registration::kPersonality) {
    return refuse(fmt::format("io_uring_register with opcode {}", number), EINVAL);
  }
  if (!std::exchange(ring.is_registering, true)) plan_shadows(tracee, call, ring);
  if (std::optional<Detour> detour = tend_shadows(call, ring)) return std::move(*detour);
  ring.is_registering = false;
  return {};
}

void Uring::plan_shadows(const Tracee& tracee, const Invocation& call, Ring& ring) {
  const auto what = static_cast<Registration>(call.values[1]);
  const bool is_first = what == Registration::kFiles || what == Registration::kFiles2;
  if (is_first && !ring.shadows.empty()) return;  // the kernel will refuse it
  if (what == Registration::kUnregisterFiles) {
    for (const auto& [slot, fd] : std::exchange(ring.shadows, {})) ring.to_close.push_back(fd);
  }
  const SlotList list = slots_in(tracee, call);
  for (std::uint32_t i = 0; list.fds != 0 && i < std::min(list.count, kMostSlots); ++i) {
    const std::optional<int> fd = tracee.read_value<int>(list.fds + (i * sizeof(int)));
    if (!fd) break;
    if (*fd == kSkippedSlot) continue;
    if (const auto old = ring.shadows.extract(list.first + i))
      ring.to_close.push_back(old.mapped());
    if (is_file(tracee, *fd, /*for_writing=*/true))
      ring.to_shadow.emplace_back(list.first + i, *fd);
  }
}

std::optional<Detour> Uring::tend_shadows(const Invocation& call, Ring& ring) {
  if (!ring.to_close.empty()) {
    const auto fd = static_cast<std::uint64_t>(ring.to_close.front());
    return Detour::through(call_beside(call, "close", {fd}),
                           [&ring](std::int64_t /*result*/) { ring.to_close.pop_front(); });
  }
  if (ring.to_shadow.empty()) return std::nullopt;
  // Above the numbers that programs count on getting.
  constexpr std::uint64_t kLowest = 64;
  const auto fd = static_cast<std::uint64_t>(ring.to_shadow.front().second);
  return Detour::through(call_beside(call, "fcntl", {fd, F_DUPFD_CLOEXEC, kLowest}),
                         [&ring](std::int64_t shadow) {
                           // Without a descriptor, each request on the slot fails.
                           ring.shadows[ring.to_shadow.front().first] =
                               static_cast<int>(std::max<std::int64_t>(shadow, -1));
                           ring.to_shadow.pop_front();
                         });
}

// A terminal is the program's output, whose lines are promises.
bool Uring::is_file(const Tracee& tracee, int fd, bool for_writing) const {
  const Descriptor descriptor = descriptors_->get(tracee, fd);
  const mode_t mode = descriptor.file.status.st_mode;
  return S_ISREG(mode) || S_ISDIR(mode) || (for_writing && S_ISCHR(mode));
}

// The descriptor, or with -1 none, becomes the slot's file and its shadow.
std::int64_t Uring::install(const Tracee& tracee, Ring& ring, std::uint32_t slot, int fd) const {
  const Descriptor ours = descriptors_->get(tracee, fd);
  const std::int64_t result = ring.mapped->set_slot(slot, ours.file.fd.get());
  const bool is_shadow = result == 0 && is_file(tracee, fd, /*for_writing=*/true);
  if (result == 0 && ring.shadows.contains(slot))
    ring.to_close.push_back(ring.shadows.extract(slot).mapped());
  if (is_shadow) ring.shadows[slot] = fd;
  if (!is_shadow && fd >= 0) ring.to_close.push_back(fd);
  return result;
}

}  // namespace walcrash::tracer
