// A call as a log shows it. The tracer's table says what it does, and where its arguments are.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/import/value.h"
#include "walcrash/tracer/requests.h"

namespace walcrash::import {

using tracer::Arg;
using tracer::Aside;
using tracer::Op;

constexpr std::string_view kStraceCommand = "strace -f -y -xx -s 65536 -o LOG";
// The least that a machine has. A larger guess would make an msync cover more than it did.
constexpr std::uint64_t kPageSize = 4096;

// No call, but strace's line at the end of a task.
inline constexpr tracer::Call kGone{.name = "+++", .op = Op::kExit, .args = {Arg::kStatus}};

struct LoggedCall {
  const tracer::Call* form = nullptr;
  std::uint32_t pid = 0;
  std::size_t first_line = 0;
  std::size_t last_line = 0;
  std::vector<Value> arguments;
  std::optional<Value> result;  // none if it failed, or never returned
  std::string error;            // as in "EIO"
  std::string unknown_name;     // of a call that is not in the table

  std::string_view name() const { return unknown_name.empty() ? form->name : unknown_name; }
  Op op() const;
  Aside aside() const { return form->aside; }
  bool may_change() const;

  // Null if the call has no such argument. kPath also finds kName, and kBuffer finds kVector.
  const Value* find(Arg arg) const;
  // Throws Error if it has none.
  const Value& operator[](Arg arg) const;
  bool has_flag(std::string_view name) const {
    return find(Arg::kFlags) != nullptr && find(Arg::kFlags)->has(name);
  }
  // These arguments as numbers. Throws Error for a flag that is not understood.
  tracer::Invocation numbers(std::initializer_list<Arg> wanted) const;
};

// From the names that strace prints to this machine's numbers. Throws Error for a flag that is not
// known here, or that strace had no name for.
int flag_bits(const Value& flags);

}  // namespace walcrash::import
