// An io_uring, mapped into our own memory.
#pragma once

#include <cstdint>
#include <memory>

#include "walcrash/tracer/async/backlog.h"
#include "walcrash/tracer/async/uring_abi.h"

namespace walcrash::tracer {

class MappedRing final : public CompletionQueue {
 public:
  // One of our own, through which to post to others. Null if the kernel has none, or cannot do
  // that; errno says why.
  static std::unique_ptr<MappedRing> messenger();

  // Throws Error if it cannot be mapped.
  MappedRing(Fd fd, const uring::Params& params, MappedRing* messenger);

  std::uint32_t first_submission() const { return word(params_.sq.head); }
  std::uint32_t end_of_submissions() const { return word(params_.sq.tail); }
  // Null for an index that the kernel will drop.
  uring::Sqe* submission(std::uint32_t position) const;

  std::uint32_t head() const override { return word(params_.cq.head); }
  std::uint32_t tail() const override { return word(params_.cq.tail); }
  bool post(const Completion& completion) override;

  // Puts one of our descriptors, or with -1 none, into a slot of its registered files.
  std::int64_t set_slot(std::uint32_t slot, int fd) const;

 private:
  std::uint32_t word(std::uint32_t offset) const;
  void set_word(std::uint32_t offset, std::uint32_t value) const;
  // Submits it, and waits for its result.
  std::int32_t run(const uring::Sqe& sqe);

  Fd fd_;
  uring::Params params_;
  MappedRing* messenger_;
  std::shared_ptr<char> rings_;
  std::shared_ptr<char> sqes_;
};

}  // namespace walcrash::tracer
