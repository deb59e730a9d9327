#include <fstream>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/cli/options.h"
#include "walcrash/cli/terminal.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/import/strace.h"
#include "walcrash/record/record.h"
#include "walcrash/trace/file.h"

namespace walcrash::cli {
namespace {

struct ImportRequest {
  std::string directory;
  std::string before;
  std::string output;
};

int import_strace(const std::string& log_path, const ImportRequest& request,
                  const std::vector<std::string>& ignore) {
  OutputFile output(request.output);
  std::ifstream log(log_path, std::ios::binary);
  if (!log) fail_errno("cannot open {}", log_path);
  const trace::Trace trace =
      import::from_strace(log, record::snapshot(request.before),
                          {.log_name = log_path, .directory = request.directory, .ignore = ignore});
  trace::save(trace, output);
  complain(
      fmt::format("imported {} into {}", counted(trace.events.size(), "call"), request.output));
  for (const std::string& limit : trace.recording.limits) complain("limit: " + limit);
  for (const std::string& text : trace.recording.warnings) complain("warning: " + text);
  return 0;
}

Verb strace_verb() {
  Verb verb{
      .name = "strace",
      .summary = "Make a trace from a log of `strace -f -y -xx -s 65536 -o LOG`",
      .example = "walcrash import strace log --dir /srv/data --before data.copy -o run.trace",
  };
  const auto log = add_argument(verb, "LOG", "The log of the whole run, unfiltered");
  const auto request = std::make_shared<ImportRequest>();
  const auto add = [&](std::string names, std::string value, std::string help,
                       std::string ImportRequest::* field) {
    verb.options.push_back({.names = std::move(names),
                            .value = std::move(value),
                            .help = std::move(help),
                            .take = [=](const std::string& text) { (*request).*field = text; },
                            .required = true});
  };
  add("--dir", "D", "The directory under test, as the log names it", &ImportRequest::directory);
  add("--before", "COPY", "A copy of it from before the run", &ImportRequest::before);
  add("-o,--output", "TRACE", "The trace file to write", &ImportRequest::output);
  verb.options.back().is_output = true;
  const auto settings = std::make_shared<scenario::Settings>();
  add_options(verb, settings, {Group::kIgnore});
  verb.run = [=] { return import_strace(*log, *request, settings->recording.ignore); };
  return verb;
}

}  // namespace

Verb import_verb() {
  return {
      .name = "import",
      .summary = "Make a trace from another tool's log",
      .example = "walcrash import strace log --dir /srv/data --before data.copy -o run.trace",
      .verbs = {strace_verb()},
  };
}

}  // namespace walcrash::cli
