#include "walcrash/import/printing.h"

#include <algorithm>

#include "walcrash/import/step.h"

namespace walcrash::import {

void Printing::follow(const Step& step, bool logged) {
  State& state = processes_[step.task.process];
  const Op op = step.call.op();
  const bool on_output = step.known_file() && step.known_file()->place.is_stdout;
  const Value* from = op == Op::kRead || op == Op::kCopy ? step.call.find(Arg::kFd) : nullptr;
  const Value* to = step.call.find(op == Op::kWrite ? Arg::kFd : Arg::kNewFd);
  if (from != nullptr && from->text == "0")
    pipelines_.reads(step.task.group, from->path.value_or(""));
  if (to != nullptr && to->text == "1") pipelines_.writes(step.task.group, to->path.value_or(""));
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

void Printing::note_limits(trace::Trace& trace) const {
  pipelines_.note_limit(trace);
  const auto is_late = [](const auto& process) { return process.second == State::kPrintedLast; };
  if (std::ranges::none_of(processes_, is_late)) return;
  trace.recording.limits.emplace_back(
      "The program's standard output was no terminal, and it printed only after its work, so a "
      "buffer may have held its promises back. Run strace in a terminal, or under `script -qec`.");
}

}  // namespace walcrash::import
