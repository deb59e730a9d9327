#include "walcrash/tracer/machine.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <array>

namespace walcrash::tracer {

Registers::Registers(pid_t tid) : tid_(tid) {
  iovec place{&values_, sizeof values_};
  ::ptrace(PTRACE_GETREGSET, tid_, NT_PRSTATUS, &place);
}

void Registers::store() const {
  user_regs_struct values = values_;
  iovec place{&values, sizeof values};
  ::ptrace(PTRACE_SETREGSET, tid_, NT_PRSTATUS, &place);
}

#if defined(__x86_64__)

std::uint64_t Registers::frame_pointer() const {
  return values_.rbp;
}

std::uint64_t Registers::link() const {
  return 0;
}

std::int64_t Registers::result() const {
  return static_cast<std::int64_t>(values_.rax);
}

void Registers::set_argument(std::size_t position, std::uint64_t value) {
  const std::array places{&values_.rdi, &values_.rsi, &values_.rdx,
                          &values_.r10, &values_.r8,  &values_.r9};
  *places.at(position) = value;
}

void Registers::replace_call(int number) {
  values_.orig_rax = static_cast<std::uint64_t>(std::int64_t{number});
}

void Registers::set_result(std::int64_t result) {
  values_.rax = static_cast<std::uint64_t>(result);
}

void Registers::repeat_call(int number) {
  values_.rax = static_cast<std::uint64_t>(number);
  values_.rip -= 2;
}

__attribute__((no_sanitize("address", "undefined"))) long raw_call(long number, long a, long b,
                                                                   long c, long d, long e) {
  asm volatile("mov %4, %%r10; mov %5, %%r8; syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "r"(d), "r"(e)
               : "rcx", "r8", "r10", "r11", "memory");
  return number;
}

#else

std::uint64_t Registers::frame_pointer() const {
  return values_.regs[29];
}

std::uint64_t Registers::link() const {
  return values_.regs[30];
}

std::int64_t Registers::result() const {
  return static_cast<std::int64_t>(values_.regs[0]);
}

void Registers::set_argument(std::size_t position, std::uint64_t value) {
  values_.regs[position] = value;
}

void Registers::replace_call(int number) {
  iovec place{&number, sizeof number};
  ::ptrace(PTRACE_SETREGSET, tid_, NT_ARM_SYSTEM_CALL, &place);
}

void Registers::set_result(std::int64_t result) {
  values_.regs[0] = static_cast<std::uint64_t>(result);
}

void Registers::repeat_call(int number) {
  values_.regs[8] = static_cast<std::uint64_t>(number);
  values_.pc -= 4;
}

__attribute__((no_sanitize("address", "undefined"))) long raw_call(long number, long a, long b,
                                                                   long c, long d, long e) {
  register long x8 asm("x8") = number;
  register long x0 asm("x0") = a;
  register long x1 asm("x1") = b;
  register long x2 asm("x2") = c;
  register long x3 asm("x3") = d;
  register long x4 asm("x4") = e;
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
  return x0;
}

#endif

}  // namespace walcrash::tracer
