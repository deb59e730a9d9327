#include "walcrash/base/text.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/trace_files.h"
#include "walcrash/scenario/unprivileged.h"

namespace walcrash::cli {

void add_record(Verb& program) {
  Verb& verb = program.add_verb(
      "record", "Record a program into a trace file: the first half of `run`",
      "walcrash record --dir d -o replace.trace -- sh -c 'echo new > d/t && mv d/t d/f'");
  auto& settings = verb.keep<scenario::Settings>();
  auto& trace_path = verb.keep<std::string>();
  add_options(verb, settings, {Group::kWorkload});
  add_trace_output(verb, trace_path)->required();
  add_options(verb, settings,
              {Group::kServer, Group::kSetup, Group::kUser, Group::kIgnore, Group::kFaults});
  add_workload(verb, settings);
  // It speaks on standard error alone, since the trace may go to standard output.
  verb.run = [&] {
    settings.recording.input = record::Input::standard(scenario::runs_again(settings));
    scenario::TraceFiles traces(trace_path, settings.recording.directories);
    scenario::Unprivileged user(settings.user);
    int code = 0;
    scenario::record_runs(settings, [&](const scenario::Run& run) {
      if (!run.trace) {
        complain(fmt::format("{}: {}", run.name, run.missed));
        code = result::exit_code(result::Verdict::kBounded);
        return scenario::Next::kAll;
      }
      std::string file;
      user.as_caller([&] { file = traces.add(run.trace).value(); });
      complain(fmt::format("recorded {} in {}{}", counted(run.trace->events.size(), "call"), file,
                           run.name.empty() ? "" : ", with " + run.name));
      complain_of(run.trace->recording);
      return scenario::Next::kAll;
    });
    return code;
  };
}

}  // namespace walcrash::cli
