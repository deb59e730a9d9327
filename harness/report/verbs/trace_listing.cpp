// What `show` and `replay` print.
#include <algorithm>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"
#include "walcrash/report/verbs/report.h"
#include "walcrash/trace/describe.h"

namespace walcrash::report {
namespace {

constexpr std::size_t kPrintAtBytes = 65536;

std::string heading(const trace::Recording& recording) {
  std::string out;
  const auto add = [&](std::string_view label, const std::vector<std::string>& lines) {
    for (const std::string& line : lines) out += fmt::format("{:<10} {}\n", label, printable(line));
  };
  std::vector<std::string> words;
  std::ranges::transform(recording.command, std::back_inserter(words), shell_quote);
  add("directory", recording.directories());
  if (!words.empty()) add("workload", {fmt::to_string(fmt::join(words, " "))});
  if (!recording.server.empty()) add("server", {recording.server});
  add("ignored", recording.ignored);
  add("fault", recording.faults);
  add("limit", recording.limits);
  add("warning", recording.warnings);
  return out + "\n";
}

// What the call's own text leaves out.
std::string remarks(const trace::Trace& trace, trace::EventId id, std::string_view kind) {
  const trace::Event& event = trace.events[id];
  std::vector<std::string> parts;
  const std::string& call = trace.names[event.call];
  if (!call.empty() && call != kind && kind != "mark" && kind != "exit") parts.push_back(call);
  const auto* sync = std::get_if<trace::Sync>(&event.action);
  if (sync != nullptr && sync->began != id) {
    parts.push_back(fmt::format("began before call {}", index_of(sync->began) + 1));
  }
  if (!trace.sites[event.site].source.empty()) parts.push_back(trace.sites[event.site].source);
  return parts.empty() ? "" : fmt::format("  [{}]", fmt::join(parts, ", "));
}

// The command keeps its line ends, so that it can be pasted.
std::string server_text(const scenario::Replayed& replayed) {
  const std::string command = shell_quote(replayed.server);
  std::vector<std::string> lines;
  for (const std::string_view line : split(command, '\n')) {
    std::vector<std::string> parts;
    std::ranges::transform(split(line, '\t'), std::back_inserter(parts), printable);
    lines.push_back(fmt::to_string(fmt::join(parts, "\t")));
  }
  return fmt::format(
      "To start the server there, as it was recorded:\n"
      "  export WALCRASH_PORT={} WALCRASH_SOCKET_DIR=\"$(mktemp -d)\" "
      "WALCRASH_SERVER_LOG=\"$(mktemp)\"\n"
      "  sh -c {} >>\"$WALCRASH_SERVER_LOG\" 2>&1 &\n",
      replayed.port, fmt::join(lines, "\n"));
}

}  // namespace

std::string replay_text(const scenario::Replayed& replayed) {
  std::string others;
  for (const std::string& setting : replayed.variables) others += " " + shell_quote(setting);
  const std::string checker = fmt::format(
      "The crash state is in {0}, after {1}. To run a checker there:\n"
      "  cd {0} && export WALCRASH_DIR=\"$PWD\"{4} WALCRASH_MARKS={2} WALCRASH_EXITED={3}\n",
      printable(shell_quote(replayed.directory)), counted(replayed.marks, "mark"),
      printable(shell_quote(replayed.marks_file)), replayed.exited ? 1 : 0, printable(others));
  return replayed.server.empty() ? checker : checker + server_text(replayed);
}

void list_calls(const trace::Trace& trace, const std::function<void(std::string_view)>& print) {
  std::size_t process_width = 0;
  for (const trace::Process& process : trace.processes) {
    process_width = std::max(process_width, printable(trace::process_label(process)).size());
  }
  const std::size_t number_width = std::to_string(trace.events.size()).size();

  std::string out = heading(trace.recording);
  trace::Tree tree(trace);
  for (std::size_t i = 0; i < trace.events.size(); ++i) {
    const auto id = id_at<trace::EventId>(i);
    const trace::Event& event = trace.events[id];
    const trace::Description call = trace::describe(trace, tree, event);
    tree.apply(event.action);
    out += fmt::format("{:>{}}  {:<{}}  {}\n", i + 1, number_width,
                       printable(trace::process_label(trace.processes[event.process])),
                       process_width, printable(call.text + remarks(trace, id, call.kind)));
    if (out.size() >= kPrintAtBytes) print(std::exchange(out, {}));
    throw_if_interrupted();
  }
  print(out);
}

}  // namespace walcrash::report
