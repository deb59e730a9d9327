#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/directory_under_test.h"
#include "walcrash/scenario/trace_files.h"

namespace walcrash::cli {

void add_run(Verb& program) {
  Verb& verb = program.add_verb(
      "run", "Record a program, and check every state that a crash could leave",
      "walcrash run --dir d --observe 'cat f' -- sh -c 'echo new > d/t && mv d/t d/f'");
  auto& settings = verb.keep<scenario::Settings>();
  auto& trace_path = verb.keep<std::string>();
  add_options(verb, settings,
              {Group::kWorkload, Group::kChecker, Group::kServer, Group::kSetup, Group::kUser,
               Group::kModels, Group::kIgnore, Group::kSearch, Group::kEffort, Group::kFaults,
               Group::kFindings});
  add_trace_output(verb, trace_path);
  auto& outputs = verb.keep<Outputs>(verb);
  add_workload(verb, settings);
  verb.run = [&] {
    settings.recording.input = record::Input::standard(scenario::runs_again(settings));
    scenario::TraceFiles traces(trace_path, settings.recording.directories);
    outputs.keep_out_of(settings.recording.directories);
    if (!settings.keep.empty())
      scenario::require_outside(settings.recording.directories, settings.keep, "--keep");
    outputs.watch(settings.search);
    const scenario::Hooks hooks{
        .recorded = [&](const scenario::Run& run) { traces.add(run.trace); },
        .proved =
            [&](const scenario::Run& run, result::Result& result) {
              traces.make_replayable(run.trace, result, settings);
            },
    };
    return outputs.deliver(report::report_of(scenario::record_and_prove(settings, hooks), style()));
  };
}

}  // namespace walcrash::cli
