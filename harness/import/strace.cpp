#include "walcrash/import/strace.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/stop.h"
#include "walcrash/import/flags.h"
#include "walcrash/import/log.h"
#include "walcrash/import/step.h"
#include "walcrash/trace/validate.h"

namespace walcrash::import {
namespace {

// Empty if no call shows it before the first chdir.
std::string starting_cwd(const Log& log) {
  for (const Call& call : log.calls) {
    if (call.form->op == Op::kChdir) break;
    const Value* start = call.find('d');
    if (start != nullptr && start->has("AT_FDCWD") && start->path) return *start->path;
  }
  // Older releases of strace show it only in what a relative path opens.
  for (const Call& call : log.calls) {
    if (call.form->op == Op::kChdir) break;
    const Value* path = call.find('p');
    const Value* start = call.find('d');
    if (call.form->op != Op::kOpen || !call.result || path == nullptr) continue;
    if (start != nullptr && !start->has("AT_FDCWD")) continue;
    const std::string real = call.result->path.value_or("");
    const std::string tail = "/" + path->bytes.value_or("");
    if (real.ends_with(tail)) return lexical_path("/", real.substr(0, real.size() - tail.size()));
  }
  return {};
}

std::string root_of(const Log& log, const Options& options) {
  const bool has_paths = std::ranges::any_of(log.calls, [](const Call& call) {
    return (call.result && call.result->path) || (call.find('d') != nullptr && call['d'].path);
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

void dispatch(const Step& step) {
  if (step.call.may_change() && step.call.find('f') != nullptr) flag_bits(step.call['f']);
  switch (step.call.form->op) {
    case Op::kOpen: return apply_open(step);
    case Op::kWrite: return apply_write(step);
    case Op::kCopy: return apply_copy(step);
    case Op::kTruncate: return apply_truncate(step);
    case Op::kFallocate: return apply_fallocate(step);
    case Op::kMkdir:
    case Op::kMknod:
    case Op::kBind:
    case Op::kSymlink: return apply_create(step);
    case Op::kLink: return apply_link(step);
    case Op::kUnlink: return apply_unlink(step);
    case Op::kRename: return apply_rename(step);
    case Op::kChmod:
    case Op::kChown:
    case Op::kSetXattr: return apply_permissions(step);
    case Op::kSync:
    case Op::kMsync: return apply_sync(step);
    case Op::kRead: return apply_read(step);
    case Op::kSeek: return apply_seek(step);
    case Op::kStat: return apply_stat(step);
    case Op::kMap:
    case Op::kUnmap:
    case Op::kRemap:
    case Op::kProtect: return apply_mapping(step);
    case Op::kSend:
    case Op::kReceive: return apply_message(step);
    case Op::kIoctl:
    case Op::kDup:
    case Op::kFcntl:
    case Op::kClose:
    case Op::kCloseRange: return apply_descriptors(step);
    case Op::kChdir:
    case Op::kUmask: return apply_context(step);
    case Op::kFork: return apply_fork(step);
    case Op::kUnshare:
    case Op::kExecute: return apply_unshare(step);
    default: fail("the log does not show what this call does to files; use `walcrash record`");
  }
}

// Others can see these before they return: a child runs, a number is free again, a mark is read.
bool acts_at_once(const Step& step) {
  const Op op = step.call.form->op;
  const bool prints = step.known_file() && step.known_file()->place.is_stdout && op == Op::kWrite;
  return prints || op == Op::kFork || op == Op::kClose || op == Op::kCloseRange ||
         op == Op::kSend || op == Op::kUnmap || op == Op::kExit;
}

// A call that never returned, or that failed half way, may have done a part of its work.
void require_no_effect(const Step& step) {
  const Call& call = step.call;
  const Op op = call.form->op;
  const bool on_data = op == Op::kWrite || op == Op::kCopy || op == Op::kFallocate;
  const bool half_done =
      on_data && (call.error == "EIO" || (op == Op::kFallocate && call.error == "ENOSPC"));
  if (!call.may_change() || op == Op::kBind || (!call.error.empty() && !half_done)) return;
  if (op == Op::kOpen && call.find('f') != nullptr && !call.has_flag("O_CREAT") &&
      !call.has_flag("O_TRUNC")) {
    return;
  }
  const auto is_inside = [&](char letter) {
    const Resolved found = step.operand(letter, false);
    return found.entry || found.place.inode || found.place.is_stdout;
  };
  if (is_inside('p') || (call.find('P') != nullptr && is_inside('P'))) {
    fail("it {}, so the log does not show how much it did",
         half_done ? "failed" : "never returned");
  }
}

class Replay {
 public:
  Replay(const Log& log, trace::Trace start, const Options& options, const std::string& root)
      : log_(log), name_(options.log_name), world_(std::move(start), root, options.ignore) {
    recording().directory = root;
    recording().ignored = options.ignore;
    start_first_task();
  }

  trace::Trace run() {
    for (const Call& call : log_.calls) {
      throw_if_interrupted();
      finish_before(call.first_line);
      at_line_of(call, [&] { begin(call); });
    }
    finish_before(SIZE_MAX);
    world_.directory.finish();
    world_.paths.report_outward_links();
    conclude();
    return std::move(world_.directory.trace());
  }

 private:
  trace::Recording& recording() { return world_.directory.trace().recording; }

  template <typename Action>
  void at_line_of(const Call& call, const Action& action) const {
    try {
      action();
    } catch (const Error& error) {
      fail("{}:{}: {}: {}", name_, call.first_line, call.form->name, error.what());
    }
  }

  void start_first_task() {
    const Call& first = log_.calls.front();
    Task& task = world_.tasks[first.pid];
    task.group = first.pid;
    (*task.descriptors)[1].file = std::make_shared<OpenFile>(OpenFile{{.is_stdout = true}});
    at_line_of(first, [&] {
      world_.directory.enter(first, {});
      const std::string cwd = starting_cwd(log_);
      const Resolved found = world_.paths.resolve(task, {}, cwd, false);
      Step(world_, first, task).require_existing(found);
      task.context->cwd = found.place;
      const auto mask = std::ranges::find_if(
          log_.calls, [](const Call& call) { return call.form->op == Op::kUmask && call.result; });
      if (mask != log_.calls.end()) task.context->umask = mask->result.value().count() & 0777U;
      if (first.form->op != Op::kExecute) return;
      for (const Value& word : first['x'].items) {
        recording().command.push_back(word.bytes.value_or("..."));
      }
    });
  }

  void begin(const Call& call) {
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
    const Op op = step.call.form->op;
    world_.directory.enter(step.call, step.task.process);
    if (op == Op::kExit || op == Op::kGone) {
      end(step);
    } else if (step.call.result || op == Op::kSync || op == Op::kMsync ||
               (op == Op::kClose && !step.call.arguments.empty())) {
      if (!world_.tasks.contains(step.call.pid)) fail("it returns after its process has ended");
      dispatch(step);
    } else {
      require_no_effect(step);
    }
  }

  void end(const Step& step) {
    const Call& call = step.call;
    const bool gone = call.form->op == Op::kGone;
    const std::uint32_t first = log_.calls.front().pid;
    if (gone) world_.tasks.erase(call.pid);
    shows_ends_ |= gone;
    if (exited_ || (gone ? call.pid : step.task.group) != first) return;
    if (!call['x'].has("0")) {
      fail("the program did not succeed ({}); a failing workload has no verdict", call['x'].text);
    }
    exited_ = true;
    world_.directory.emit(trace::Exit{});
  }

  void conclude() {
    if (!exited_) fail("{} is cut off: it ends before the program does", name_);
    if (!world_.met_directory) {
      fail("no call in {} touches {}; give --dir as the log names it, without symlinks", name_,
           recording().directory);
    }
    std::vector<std::string>& limits = recording().limits;
    if (log_.calls.front().form->op != Op::kExecute) {
      limits.emplace_back("The imported log does not begin with the program's start.");
    }
    if (!log_.unfiltered) {
      limits.emplace_back("The imported log seems to be filtered, as by strace -e.");
    }
    if (shows_ends_ && !world_.tasks.empty()) {
      limits.emplace_back("The imported log ends while processes are still running.");
    }
  }

  const Log& log_;
  std::string name_;
  World world_;
  std::multimap<std::size_t, Step> running_;  // by the line at which each returns
  std::size_t changes_running_ = 0;
  std::size_t last_change_ = 0;  // the line at which one last returned
  bool exited_ = false;
  bool shows_ends_ = false;  // strace -qq does not
};

}  // namespace

trace::Trace from_strace(std::istream& log, trace::Trace start, const Options& options) {
  const Log calls = read_log(log, options.log_name);
  if (calls.calls.empty()) {
    fail("{} holds no calls; make it with `{}`", options.log_name, kStraceCommand);
  }
  trace::Trace trace = Replay(calls, std::move(start), options, root_of(calls, options)).run();
  try {
    trace::validate(trace);
  } catch (const Error& error) {
    fail("{} describes no possible run: {}", options.log_name, error.what());
  }
  return trace;
}

}  // namespace walcrash::import
