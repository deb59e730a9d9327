#include "walcrash/import/printing.h"

#include <algorithm>

#include "walcrash/import/step.h"

namespace walcrash::import {

void Printing::follow(const Step& step, bool logged) {
  State& state = processes_[step.task.process];
  const Op op = step.call.op();
  const bool on_output = step.known_file() && step.known_file()->place.is_stdout;
  if (!on_output && logged) {
    if (state == State::kAsked) state = State::kWorked;
    if (state == State::kPrintedLast) state = State::kPrompt;
  }
  if (!on_output || state > State::kWorked) return;
  const std::string path = step.call[Arg::kFd].path.value_or("");
  if (path.starts_with("/dev/pts/") || path.starts_with("/dev/tty")) return;
  if (op == Op::kStat || op == Op::kIoctl) state = State::kAsked;
  if (op == Op::kWrite) state = state == State::kWorked ? State::kPrintedLast : State::kPrompt;
}

bool Printing::may_have_been_late() const {
  return std::ranges::any_of(
      processes_, [](const auto& process) { return process.second == State::kPrintedLast; });
}

}  // namespace walcrash::import
