#include "walcrash/tracer/async/mapped_ring.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>

#include "walcrash/base/error.h"

namespace walcrash::tracer {
namespace {

constexpr std::uint32_t kCqeSize = 16;
constexpr std::uint32_t kResultInCqe = 8;

long number_of(std::string_view call) {
  return find_call(call)->number();
}

std::shared_ptr<char> map_part(const Fd& ring, std::uint64_t at, std::size_t size) {
  void* memory =
      ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.get(), static_cast<off_t>(at));
  if (memory == MAP_FAILED) fail_errno("cannot map an io_uring of the program");
  return {static_cast<char*>(memory), [size](char* start) { ::munmap(start, size); }};
}

std::size_t sqe_size(const uring::Params& params) {
  return sizeof(uring::Sqe) * ((params.flags & uring::Params::kSqe128) != 0 ? 2 : 1);
}

}  // namespace

std::unique_ptr<MappedRing> MappedRing::messenger() {
  uring::Params params{};
  Fd fd(static_cast<int>(::syscall(number_of("io_uring_setup"), 2, &params)));
  if (!fd) return nullptr;
  auto ring = std::make_unique<MappedRing>(std::move(fd), params, nullptr);
  // A kernel that knows the request complains of the descriptor.
  if (ring->run({.opcode = uring::Opcode::kMsgRing, .fd = -1}) == -EBADF) return ring;
  errno = EOPNOTSUPP;
  return nullptr;
}

MappedRing::MappedRing(Fd fd, const uring::Params& params, MappedRing* messenger)
    : fd_(std::move(fd)),
      params_(params),
      messenger_(messenger),
      rings_(map_part(
          fd_, 0,
          std::max<std::size_t>(params.sq.more[2] + (params.sq_entries * sizeof(std::uint32_t)),
                                params.cq.more[1] + (params.cq_entries * kCqeSize)))),
      sqes_(map_part(fd_, uring::kSqesAt, params.sq_entries * sqe_size(params))) {}

uring::Sqe* MappedRing::submission(std::uint32_t position) const {
  std::uint32_t index = position % params_.sq_entries;
  if ((params_.flags & uring::Params::kNoSqArray) == 0) {
    index = word(params_.sq.more[2] + (index * sizeof index));
  }
  if (index >= params_.sq_entries) return nullptr;
  return reinterpret_cast<uring::Sqe*>(sqes_.get() + (index * sqe_size(params_)));
}

bool MappedRing::post(const Completion& completion) {
  if (tail() - head() >= params_.cq_entries) return false;
  const std::int32_t result =
      messenger_->run({.opcode = uring::Opcode::kMsgRing,
                       .fd = fd_.get(),
                       .offset = completion.data,
                       .length = static_cast<std::uint32_t>(completion.result)});
  if (result < 0)
    fail("cannot complete a request of the program's io_uring: {}", errno_text(-result));
  return true;
}

std::int64_t MappedRing::set_slot(std::uint32_t slot, int fd) const {
  const uring::FilesUpdate update{.slot = slot, .fds = reinterpret_cast<std::uint64_t>(&fd)};
  return ::syscall(number_of("io_uring_register"), fd_.get(), uring::Registration::kFilesUpdate,
                   &update, 1) < 0
             ? -errno
             : 0;
}

std::uint32_t MappedRing::word(std::uint32_t offset) const {
  return std::atomic_ref(*reinterpret_cast<std::uint32_t*>(rings_.get() + offset)).load();
}

void MappedRing::set_word(std::uint32_t offset, std::uint32_t value) const {
  std::atomic_ref(*reinterpret_cast<std::uint32_t*>(rings_.get() + offset)).store(value);
}

std::int32_t MappedRing::run(const uring::Sqe& sqe) {
  const std::uint32_t position = end_of_submissions();
  *submission(position) = sqe;
  set_word(params_.sq.tail, position + 1);
  while (head() == tail()) {
    const long entered =
        ::syscall(number_of("io_uring_enter"), fd_.get(), end_of_submissions() - first_submission(),
                  1, uring::kGetEvents, nullptr, 0);
    if (entered < 0 && errno != EINTR) return -errno;
  }
  const std::uint32_t result =
      word(params_.cq.more[1] + (head() % params_.cq_entries * kCqeSize) + kResultInCqe);
  set_word(params_.cq.head, head() + 1);
  return static_cast<std::int32_t>(result);
}

}  // namespace walcrash::tracer
