#include <fmt/core.h>

#include "walcrash/base/text.h"
#include "walcrash/cli/options.h"
#include "walcrash/cli/terminal.h"
#include "walcrash/cli/traces.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/pipeline.h"

namespace walcrash::cli {
namespace {

// It speaks on standard error alone, since the trace may go to standard output.
int record(const scenario::Settings& settings, TraceFiles& traces) {
  traces.keep_out_of(settings.recording.directory);
  int code = 0;
  scenario::record_runs(settings, [&](const scenario::Run& run) {
    if (!run.trace) {
      complain(fmt::format("{}: {}", run.name, run.missed));
      code = result::exit_code(result::Verdict::kBounded);
      return true;
    }
    const std::string path = traces.recorded(run).value_or("");
    complain(fmt::format("recorded {} in {}{}", counted(run.trace->events.size(), "call"), path,
                         run.name.empty() ? "" : ", with " + run.name));
    for (const std::string& limit : run.trace->recording.limits) complain("limit: " + limit);
    for (const std::string& text : run.trace->recording.warnings) complain("warning: " + text);
    return true;
  });
  return code;
}

}  // namespace

Verb record_verb() {
  Verb verb{
      .name = "record",
      .summary = "Record a program into a trace file: the first half of `run`",
      .example = "walcrash record --dir d -o replace.trace -- sh -c 'echo new > d/t && mv d/t d/f'",
  };
  const auto settings = std::make_shared<scenario::Settings>();
  add_options(verb, settings, {Group::kWorkload});
  const auto traces = TraceFiles::add_to(verb, /*required=*/true);
  add_options(verb, settings, {Group::kIgnore, Group::kFaults});
  add_workload(verb, settings);
  verb.run = [=] { return record(*settings, *traces); };
  return verb;
}

}  // namespace walcrash::cli
