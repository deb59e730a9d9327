#include "walcrash/import/log.h"

#include <algorithm>
#include <array>
#include <map>

#include "walcrash/base/error.h"
#include "walcrash/base/stop.h"
#include "walcrash/base/text.h"
#include "walcrash/import/step.h"
#include "walcrash/trace/limits.h"

namespace walcrash::import {
namespace {

constexpr std::size_t kMaxLine = std::size_t{1} << 30U;
constexpr std::string_view kUnfinished = " <unfinished ...>";
constexpr std::string_view kResumed = " resumed>";
// Every C library and runtime starts with one of these.
constexpr std::array<std::string_view, 4> kStartUpCalls{"arch_prctl", "set_tid_address",
                                                        "set_robust_list", "rt_sigaction"};

// Unlike std::getline, it gives up on a file without line ends.
bool next_line(std::istream& input, std::string& line) {
  line.clear();
  std::array<char, 4096> buffer{};
  while (true) {
    input.getline(buffer.data(), buffer.size());
    if (input.bad()) fail_errno("cannot read the log");
    const std::string_view part(buffer.data(), static_cast<std::size_t>(input.gcount()));
    line += part.substr(0, part.size() - (input.good() ? 1 : 0));
    if (line.find('\0', line.size() - std::min(line.size(), part.size())) != std::string::npos) {
      fail("this is not a log of strace, which is text; make one with `{}`", kStraceCommand);
    }
    if (line.size() > kMaxLine) fail("the line is longer than {} bytes", kMaxLine);
    if (input.good() || input.eof()) return input.good() || !line.empty();
    input.clear();
  }
}

void skip_all(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

// Leaves `line` at the call, past the times that -t and -r add.
std::uint32_t take_pid(std::string_view& line) {
  if (line.starts_with("[pid")) {
    fail("the log was taken from standard error, where lines can mix; use `{}`", kStraceCommand);
  }
  const auto pid = parse_number(line.substr(0, line.find(' ')));
  if (!pid || *pid > std::numeric_limits<std::int32_t>::max()) {
    fail("the line does not start with a process id, so this is no log of `strace -f`; use `{}`",
         kStraceCommand);
  }
  skip_all(line, "0123456789:. ");
  return static_cast<std::uint32_t>(*pid);
}

// After a result may come an errno with its text, and the time of -T. Calls such as fcntl also
// explain their number, but no call whose result we take for a change or a sync does.
void require_no_remark(const LoggedCall& call, std::string_view result) {
  if (result.find(" (INJECTED") != std::string_view::npos) {
    fail(
        "strace tampered with this call (INJECTED); leave out -e inject, or use `walcrash record "
        "--fail`");
  }
  if (!call.may_change() && handler_of(call) != apply_sync) return;
  if (result.starts_with("-1 E") || result.starts_with('?')) return;
  const std::size_t path_end = result.find('<') < result.find(' ') ? result.find("> ") : 0;
  const std::string_view rest = result.substr(std::min(result.size(), result.find(' ', path_end)));
  for (const std::string_view word : split(trim(rest), ' ')) {
    if (word.empty() || word == "(DELAYED)" || (word.starts_with('<') && word.ends_with('>')))
      continue;
    fail("the remark '{:.40}' is not understood; use `{}` and no other option", trim(rest),
         kStraceCommand);
  }
}

// Most of a log is data that the trace does not need.
void shrink(LoggedCall& call) {
  if (call.op() != Op::kRead || call.arguments.size() < 2) return;
  Value& data = call.arguments[1];
  if (data.bytes) data.bytes = data.bytes->substr(0, kReadSample);
  data.items = {};
}

// `text` is what follows the opening parenthesis.
void complete(LoggedCall& call, std::string_view text) {
  call.arguments = parse_values(text, ')');
  shrink(call);
  skip_all(text, " ");
  if (!text.starts_with("= ")) fail("the call has no result: the log is cut off or damaged");
  const std::vector<std::string_view> words = split(text.substr(2), ' ');
  require_no_remark(call, text.substr(2));
  if (words[0] == "-1" || words[0] == "?") {
    if (words.size() > 1 && words[1].starts_with('E')) call.error = words[1];
    return;
  }
  const std::string closed = std::string(text.substr(2)) + '\n';
  std::string_view rest = closed;
  call.result = parse_values(rest, '\n').front();
}

// One of a 32-bit program, or newer than the table or than strace. It passes only if it failed.
constexpr tracer::Call kUnknown{.name = "an unknown call", .aside = Aside::kUnseen};

// Null for a call that does not matter.
const tracer::Call* find_form(std::string_view name) {
  const tracer::Call* form = tracer::find_call(name);
  // strace gives this name to a call that a dying task never made.
  if (form == nullptr && name != "???") return &kUnknown;
  return form != nullptr && handler_of(LoggedCall{form}) != nullptr ? form : nullptr;
}

class Joiner {
 public:
  void add(std::string_view line, std::size_t number) {
    if (line.starts_with(" > ") || line.starts_with(" | ") || trim(line).empty()) return;
    const std::uint32_t pid = take_pid(line);
    if (line.starts_with("--- SIG") || line.starts_with("--- stopped by ")) return;
    if (line.starts_with("+++ superseded") || line.find("<pid changed") != std::string::npos) {
      fail("a thread other than the first calls execve, which cannot be imported");
    }
    if (line.starts_with("+++ exited with ") || line.starts_with("+++ killed by ")) {
      abandon(pid, number);
      const bool success = line.starts_with("+++ exited with 0 ");
      const Value status{.text = success ? "0" : std::string(line)};
      log_.calls.push_back({&kGone, pid, number, number, {status}});
    } else if (line.starts_with("<... ")) {
      resume(pid, line, number);
    } else {
      begin(pid, line, number);
    }
  }

  Log finish(std::size_t lines) {
    while (!pending_.empty()) abandon(pending_.begin()->first, lines);
    return std::move(log_);
  }

 private:
  struct Pending {
    std::size_t call = 0;
    std::string text;
  };

  void begin(std::uint32_t pid, std::string_view line, std::size_t number) {
    const std::string_view name = line.substr(0, line.find('('));
    const bool plain =
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_?") == std::string_view::npos;
    if (!plain || name.empty() || name.size() == line.size()) {
      fail("'{:.40}' is not a call; use `{}` and no other option", line, kStraceCommand);
    }
    if (pending_.contains(pid)) fail("process {} starts a call within a call", pid);
    log_.unfiltered |= std::ranges::find(kStartUpCalls, name) != kStartUpCalls.end();
    const tracer::Call* form = find_form(name);
    if (form == nullptr) return;
    if (log_.calls.size() == trace::kMaxEvents) fail("there are over {} calls", trace::kMaxEvents);
    line.remove_prefix(name.size() + 1);
    LoggedCall& call = log_.calls.emplace_back(LoggedCall{form, pid, number, number});
    if (form == &kUnknown) call.unknown_name = name;
    if (line.ends_with(kUnfinished) || line.ends_with(" <detached ...>")) {
      pending_[pid] = {log_.calls.size() - 1, std::string(line.substr(0, line.rfind(" <")))};
    } else {
      complete(call, line);
    }
  }

  void resume(std::uint32_t pid, std::string_view line, std::size_t number) {
    const std::size_t end = line.find(kResumed);
    if (end == std::string_view::npos) fail("the line is cut off");
    const tracer::Call* form = find_form(trim(line.substr(4, end - 4)));
    if (form == nullptr) return;
    const auto pending = pending_.extract(pid);
    if (!pending || log_.calls[pending.mapped().call].form != form) {
      fail("{} is resumed but never began: the log has lost lines", form->name);
    }
    LoggedCall& call = log_.calls[pending.mapped().call];
    call.last_line = number;
    complete(call, pending.mapped().text + std::string(line.substr(end + kResumed.size())));
  }

  // The task ended inside a call.
  void abandon(std::uint32_t pid, std::size_t number) {
    const auto pending = pending_.extract(pid);
    if (!pending) return;
    LoggedCall& call = log_.calls[pending.mapped().call];
    call.last_line = number;
    if (call.may_change() || call.op() == Op::kExit) {
      complete(call, pending.mapped().text + ") = ?");
    }
  }

  Log log_;
  std::map<std::uint32_t, Pending> pending_;
};

}  // namespace

Log read_log(std::istream& input, const std::string& name) {
  Joiner joiner;
  std::size_t number = 1;
  try {
    for (std::string line; next_line(input, line); ++number) {
      throw_if_interrupted();
      std::string_view text = line;
      if (number == 1 && text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
      if (text.ends_with('\r')) text.remove_suffix(1);
      joiner.add(text, number);
    }
    return joiner.finish(number);
  } catch (const Error& error) {
    fail("{}:{}: {}", name, number, error.what());
  }
}

}  // namespace walcrash::import
