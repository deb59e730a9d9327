#include "walcrash/cli/options.h"
#include "walcrash/cli/outputs.h"
#include "walcrash/cli/traces.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/pipeline.h"

namespace walcrash::cli {
namespace {

int run(scenario::Settings& settings, TraceFiles& traces, Outputs& outputs) {
  traces.keep_out_of(settings.recording.directory);
  outputs.keep_out_of(settings.recording.directory);
  outputs.watch(settings.search);
  const scenario::Hooks hooks{
      .recorded = [&](const scenario::Run& run) { traces.recorded(run); },
      .proved = [&](const scenario::Run& run,
                    result::Result& result) { traces.make_replayable(run, result, settings); },
  };
  return outputs.conclude(scenario::record_and_prove(settings, hooks));
}

}  // namespace

Verb run_verb() {
  Verb verb{
      .name = "run",
      .summary = "Record a program, and check every state that a crash could leave",
      .example = "walcrash run --dir d --observe 'cat f' -- sh -c 'echo new > d/t && mv d/t d/f'",
  };
  const auto settings = std::make_shared<scenario::Settings>();
  add_options(verb, settings,
              {Group::kWorkload, Group::kChecker, Group::kModels, Group::kIgnore, Group::kSearch,
               Group::kEffort, Group::kFaults});
  const auto traces = TraceFiles::add_to(verb, /*required=*/false);
  const auto outputs = Outputs::add_to(verb);
  add_workload(verb, settings);
  verb.run = [=] { return run(*settings, *traces, *outputs); };
  return verb;
}

}  // namespace walcrash::cli
