// All that depends on the processor, but for the numbers in the table of calls.
#pragma once

#include <linux/audit.h>
#include <sys/types.h>
#include <sys/user.h>

#include <cstddef>
#include <cstdint>

namespace walcrash::tracer {

#if defined(__x86_64__)
constexpr std::uint32_t kAuditArch = AUDIT_ARCH_X86_64;
constexpr unsigned kDwarfFramePointer = 6;
constexpr unsigned kDwarfStackPointer = 7;
#else
constexpr std::uint32_t kAuditArch = AUDIT_ARCH_AARCH64;
constexpr unsigned kDwarfFramePointer = 29;
constexpr unsigned kDwarfStackPointer = 31;
#endif

// Of a tracee that is stopped at a call. If it has been killed meanwhile, they are all zero and
// storing them does nothing.
class Registers {
 public:
  explicit Registers(pid_t tid);

  std::uint64_t frame_pointer() const;
  // The return address, on a processor that keeps it in a register; else 0.
  std::uint64_t link() const;

  // At the exit.
  std::int64_t result() const;

  void set_argument(std::size_t position, std::uint64_t value);
  // At the entry: another call is made instead, or none.
  void replace_call(int number);
  void skip_call() { replace_call(-1); }
  void set_result(std::int64_t result);
  // At the exit, once the arguments are restored: the tracee makes the call again.
  void repeat_call(int number);
  void store() const;

 private:
  pid_t tid_;
  user_regs_struct values_{};
};

// A system call that leaves errno alone, and returns its negative.
long raw_call(long number, long a = 0, long b = 0, long c = 0, long d = 0, long e = 0);

}  // namespace walcrash::tracer
