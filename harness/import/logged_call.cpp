#include "walcrash/import/logged_call.h"

#include "walcrash/base/error.h"
#include "walcrash/import/flags.h"

namespace walcrash::import {

Op LoggedCall::op() const {
  if (aside() != Aside::kStream) return form->op;
  return form->position(Arg::kNewFd) ? Op::kCopy : Op::kWrite;
}

bool LoggedCall::may_change() const {
  return op() == Op::kOpen || op() == Op::kWrite || op() == Op::kCopy || op() == Op::kBind ||
         op() == Op::kTruncate || op() == Op::kFallocate ||
         (op() >= Op::kMkdir && op() <= Op::kSetXattr);
}

const Value* LoggedCall::find(Arg arg) const {
  std::optional<std::size_t> position = form->position(arg);
  if (!position && arg == Arg::kPath) position = form->position(Arg::kName);
  if (!position && arg == Arg::kBuffer) position = form->position(Arg::kVector);
  if (position && *position > form->position(Arg::kOffsetHigh).value_or(SIZE_MAX)) --*position;
  return position && *position < arguments.size() ? &arguments[*position] : nullptr;
}

const Value& LoggedCall::operator[](Arg arg) const {
  const Value* value = find(arg);
  if (value == nullptr) fail("an argument is missing");
  return *value;
}

tracer::Invocation LoggedCall::numbers(std::initializer_list<Arg> wanted) const {
  tracer::Invocation out{form};
  for (const Arg arg : wanted) {
    const std::optional<std::size_t> position = form->position(arg);
    if (!position || (*this)[arg].has("NULL")) continue;
    const bool named = arg == Arg::kFlags || arg == Arg::kAtFlags;
    out.values.at(*position) = named ? flag_bits((*this)[arg]) : (*this)[arg].count();
  }
  return out;
}

}  // namespace walcrash::import
