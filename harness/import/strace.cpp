#include "walcrash/import/strace.h"

#include <fcntl.h>

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/stop.h"
#include "walcrash/import/after.h"
#include "walcrash/import/log.h"
#include "walcrash/import/step.h"
#include "walcrash/trace/pipelines.h"
#include "walcrash/trace/validate.h"

namespace walcrash::import {
namespace {

// Empty if no call shows it before the first chdir.
std::string starting_cwd(const Log& log) {
  for (const LoggedCall& call : log.calls) {
    if (call.aside() == Aside::kChdir) break;
    const Value* start = call.find(Arg::kFd);
    if (start != nullptr && start->has("AT_FDCWD") && start->path) return *start->path;
  }
  // Older releases of strace show it only in what a relative path opens.
  for (const LoggedCall& call : log.calls) {
    if (call.aside() == Aside::kChdir) break;
    const Value* path = call.find(Arg::kPath);
    const Value* start = call.find(Arg::kFd);
    if (call.op() != Op::kOpen || !call.result || path == nullptr) continue;
    if (start != nullptr && !start->has("AT_FDCWD")) continue;
    const std::string real = call.result->path.value_or("");
    const std::string tail = "/" + path->bytes.value_or("");
    if (real.ends_with(tail)) return lexical_path("/", real.substr(0, real.size() - tail.size()));
  }
  return {};
}

std::string root_of(const Log& log, const Options& options) {
  const bool has_paths = std::ranges::any_of(log.calls, [](const LoggedCall& call) {
    return (call.result && call.result->path) ||
           (call.find(Arg::kFd) != nullptr && call[Arg::kFd].path);
  });
  if (!has_paths) {
    fail("{} shows no descriptor's path, so it was made without -y; use `{}`", options.log_name,
         kStraceCommand);
  }
  const std::string cwd = starting_cwd(log);
  if (!options.directory.starts_with('/') && cwd.empty()) {
    fail("{} does not show where the program began; give --dir as an absolute path",
         options.log_name);
  }
  std::string root = lexical_path(cwd, options.directory);
  if (root == "/" || options.directory.empty()) fail("--dir must name a directory below /");
  return root;
}

// Others can see these before they return: a child runs, a number is free again, a mark is read.
bool acts_at_once(const Step& step) {
  const Aside aside = step.call.aside();
  const bool prints =
      step.known_file() && step.known_file()->place.is_stdout && step.call.op() == Op::kWrite;
  return prints || aside == Aside::kFork || aside == Aside::kClose || aside == Aside::kCloseRange ||
         aside == Aside::kSend || aside == Aside::kUnmap || step.call.op() == Op::kExit;
}

// A call that never returned, or that failed half way, may have done a part of its work.
void require_no_effect(const Step& step) {
  const LoggedCall& call = step.call;
  const Op op = call.op();
  if (call.aside() == Aside::kUnseen && call.error.empty()) apply_aside(step);
  const bool on_data = op == Op::kWrite || op == Op::kCopy || op == Op::kFallocate;
  const bool half_done =
      on_data && (call.error == "EIO" || (op == Op::kFallocate && call.error == "ENOSPC"));
  if (!call.may_change() || op == Op::kBind || (!call.error.empty() && !half_done)) return;
  if (op == Op::kOpen && call.find(Arg::kFlags) != nullptr && !call.has_flag("O_CREAT") &&
      !call.has_flag("O_TRUNC")) {
    return;
  }
  const auto matters = [](const Resolved& found) {
    return found.is_inside() || found.place.is_stdout;
  };
  const bool has_second = op == Op::kCopy || call.find(Arg::kNewName) != nullptr;
  if ((op != Op::kCopy && matters(step.first(O_NOFOLLOW))) ||
      (has_second && matters(step.second()))) {
    fail("it {}, so the log does not show how much it did",
         half_done ? "failed" : "never returned");
  }
}

// Whether a log's marks may have sat in a buffer, as they do unless standard output is a terminal.
//
// A runtime that buffers first asks what standard output is: C's at the first printf, and Python's
// or Perl's at the start. Its buffer shows when a process asks, works, and prints only as its last
// act. One that works on after printing does flush, or else gives several lines at once.
class Printing {
 public:
  // After each call. `logged` tells whether it added an event.
  void follow(const Step& step, bool logged) {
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

  // Adds the limits that all this calls for.
  void note_limits(trace::Trace& trace) const {
    pipelines_.note_limit(trace);
    const auto is_late = [](const auto& process) { return process.second == State::kPrintedLast; };
    if (std::ranges::none_of(processes_, is_late)) return;
    trace.recording.limits.emplace_back(
        "The program's standard output was no terminal, and it printed only after its work, so a "
        "buffer may have held its promises back. Run strace in a terminal, or under `script "
        "-qec`.");
  }

 private:
  enum class State : std::uint8_t { kUnasked, kAsked, kWorked, kPrintedLast, kPrompt };

  std::map<trace::ProcessId, State> processes_;
  trace::Pipelines pipelines_;
};

class Replay {
 public:
  Replay(const Log& log, trace::Trace start, std::string name)
      : log_(log), name_(std::move(name)), world_(std::move(start)) {
    start_first_task();
  }

  trace::Trace run(const Options& options) {
    for (const LoggedCall& call : log_.calls) {
      throw_if_interrupted();
      finish_before(call.first_line);
      at_line_of(call, [&] { begin(call); });
    }
    finish_before(SIZE_MAX);
    world_.directory.end_output();
    world_.paths.report_outward_links();
    conclude();
    hold_against_after(world_.directory,
                       options.after ? options.after(recording().directory) : std::nullopt);
    return std::move(world_.directory.trace());
  }

 private:
  trace::Recording& recording() { return world_.directory.trace().recording; }

  template <typename Action>
  void at_line_of(const LoggedCall& call, const Action& action) const {
    try {
      action();
    } catch (const Error& error) {
      fail("{}:{}: {}: {}", name_, call.first_line, call.name(), error.what());
    }
  }

  void start_first_task() {
    const LoggedCall& first = log_.calls.front();
    Task& task = world_.tasks[first.pid];
    task.group = world_.first_pid = first.pid;
    (*task.descriptors)[1].file = std::make_shared<OpenFile>(OpenFile{{.is_stdout = true}});
    at_line_of(first, [&] {
      world_.directory.enter(first, task);
      const std::string cwd = starting_cwd(log_);
      const Resolved found = world_.paths.resolve(task, {}, cwd, false);
      Step(world_, first, task).require_existing(found);
      task.context->cwd = found.place;
      const auto mask = std::ranges::find_if(log_.calls, [](const LoggedCall& call) {
        return call.aside() == Aside::kUmask && call.result;
      });
      if (mask != log_.calls.end()) task.context->umask = mask->result.value().count() & 0777U;
      if (first.op() != Op::kExecute) return;
      for (const Value& word : first[Arg::kWords].items) {
        recording().command.push_back(word.bytes.value_or("..."));
      }
    });
  }

  void begin(const LoggedCall& call) {
    const auto task = world_.tasks.find(call.pid);
    if (task == world_.tasks.end()) {
      fail("the log does not show where process {} came from; use `{}` and no filter", call.pid,
           kStraceCommand);
    }
    Step step(world_, call, task->second);
    if (acts_at_once(step)) return apply(step);
    if (call.may_change()) ++changes_running_;
    running_.emplace(call.last_line, std::move(step));
  }

  void finish_before(std::size_t line) {
    while (!running_.empty() && running_.begin()->first < line) {
      Step& step = running_.begin()->second;
      step.quiet = changes_running_ == 0 && last_change_ < step.call.first_line;
      at_line_of(step.call, [&] { apply(step); });
      if (step.call.may_change()) {
        --changes_running_;
        last_change_ = step.call.last_line;
      }
      running_.erase(running_.begin());
    }
  }

  void apply(const Step& step) {
    const LoggedCall& call = step.call;
    const Handler handler = handler_of(call);
    world_.directory.enter(call, step.task);
    if (handler == apply_exit) return handler(step);
    if (!call.result && handler != apply_sync &&
        (call.aside() != Aside::kClose || call.arguments.empty())) {
      printing_.follow(step, false);
      return require_no_effect(step);
    }
    if (!world_.tasks.contains(call.pid)) fail("it returns after its process has ended");
    if (call.may_change()) call.numbers({Arg::kFlags});
    const trace::EventId before = world_.directory.now();
    handler(step);
    printing_.follow(step, world_.directory.now() != before);
  }

  void conclude() {
    if (!world_.exited) fail("{} is cut off: it ends before the program does", name_);
    if (!world_.met_directory) {
      fail("no call in {} touches {}; give --dir as the log names it, without symlinks", name_,
           recording().directory);
    }
    std::vector<std::string>& limits = recording().limits;
    if (log_.calls.front().op() != Op::kExecute) {
      limits.emplace_back("The imported log does not begin with the program's start.");
    }
    printing_.note_limits(world_.directory.trace());
    if (!log_.unfiltered) {
      limits.emplace_back("The imported log seems to be filtered, as by strace -e.");
    }
    if (world_.shows_ends && !world_.tasks.empty()) {
      limits.emplace_back("The imported log ends while processes are still running.");
    }
  }

  const Log& log_;
  std::string name_;
  World world_;
  Printing printing_;
  std::multimap<std::size_t, Step> running_;  // by the line at which each returns
  std::size_t changes_running_ = 0;
  std::size_t last_change_ = 0;  // the line at which one last returned
};

}  // namespace

trace::Trace from_strace(std::istream& log, trace::Trace start, const Options& options) {
  const Log calls = read_log(log, options.log_name);
  if (calls.calls.empty()) {
    fail("{} holds no calls; make it with `{}`", options.log_name, kStraceCommand);
  }
  start.recording.directory = root_of(calls, options);
  start.recording.ignored = options.ignore;
  trace::Trace trace = Replay(calls, std::move(start), options.log_name).run(options);
  try {
    trace::validate(trace);
  } catch (const Error& error) {
    fail("{} describes no possible run: {}", options.log_name, error.what());
  }
  return trace;
}

}  // namespace walcrash::import
