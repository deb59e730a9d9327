#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/commands.h"
#include "walcrash/scenario/trace_files.h"
#include "walcrash/scenario/unprivileged.h"

namespace walcrash::cli {

void add_mutate(Verb& program) {
  Verb& verb = program.add_verb(
      "mutate", "Drop each sync of a trace in turn, and say whether it is needed",
      "walcrash mutate replace.trace --observe 'cat f' --model linux --model ext4");
  auto& settings = verb.keep<scenario::Settings>();
  const auto& path = verb.argument("TRACE", "A file from `walcrash record`");
  add_options(verb, settings,
              {Group::kChecker, Group::kServer, Group::kUser, Group::kModels, Group::kSearch,
               Group::kEffort});
  auto& outputs = verb.keep<Outputs>(verb);
  verb.run = [&] {
    const sim::TracePtr trace = scenario::load_trace(path);
    settings.recording.directories = trace->recording.directories();
    outputs.watch(settings.search);
    vet::Mutation mutation = [&] {
      const scenario::Unprivileged user(settings.user);
      return vet::mutate(settings, trace);
    }();
    for (result::Result& result : mutation.baseline) add_commands(result, path, settings);
    return outputs.deliver(report::report_of(mutation, style()));
  };
}

}  // namespace walcrash::cli
