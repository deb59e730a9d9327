// What the tracer is to do with a thread that stands at a call of io_uring or Linux AIO.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "walcrash/tracer/calls.h"

namespace walcrash::tracer {

struct Detour {
  // The call is not made.
  static Detour answering(std::int64_t result) { return {.answer = result}; }
  // The call is made with these arguments, which the thread gets back as they were.
  static Detour watching(const Invocation& call, std::function<void(std::int64_t)> then) {
    return {.call = call, .then = std::move(then)};
  }
  // The thread makes another call first, and then comes back to its own.
  static Detour through(const Invocation& call, std::function<void(std::int64_t)> then) {
    return {.call = call, .then = std::move(then), .comes_back = true};
  }

  // With neither, the call just goes on.
  std::optional<std::int64_t> answer;
  std::optional<Invocation> call;
  // Gets the result. If a signal interrupts another call, it is not called.
  std::function<void(std::int64_t)> then;
  bool comes_back = false;
};

// A call from the place at which `from` is made.
inline Invocation call_beside(const Invocation& from, std::string_view name,
                              const std::array<std::uint64_t, 6>& values) {
  return {find_call(name), values, from.instruction, from.stack};
}

}  // namespace walcrash::tracer
