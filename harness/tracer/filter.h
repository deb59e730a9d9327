// The seccomp program that decides, inside the kernel, which calls stop for the tracer.
#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "walcrash/tracer/calls.h"

namespace walcrash::tracer {

// When a call stops. Tests see the low 32 bits of an argument, and hold if the call lacks it.
struct Trap {
  enum class When : std::uint8_t { kNever, kAlways, kAnyBit, kNoBit, kEqual };

  When when = When::kNever;
  Arg arg = Arg::kOther;
  std::uint32_t value = 0;

  static Trap never() { return {}; }
  static Trap always() { return {When::kAlways}; }
  static Trap if_any_bit(Arg arg, std::uint32_t bits) { return {When::kAnyBit, arg, bits}; }
  static Trap if_no_bit(Arg arg, std::uint32_t bits) { return {When::kNoBit, arg, bits}; }
  static Trap if_equal(Arg arg, std::uint32_t value) { return {When::kEqual, arg, value}; }
};

// Immutable: make one, and use it for any number of tracers.
class Filter {
 public:
  // `choose` is asked about each call that is not kHarmless, kAsync or kGuarded.
  explicit Filter(const std::function<Trap(const Call&)>& choose);

  std::span<const sock_filter> program() const { return program_; }

 private:
  std::vector<sock_filter> program_;
};

}  // namespace walcrash::tracer
