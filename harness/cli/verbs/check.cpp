#include "walcrash/cli/shard.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/commands.h"
#include "walcrash/scenario/trace_files.h"

namespace walcrash::cli {

void add_check(Verb& program) {
  Verb& verb =
      program.add_verb("check", "Check the crash states of a trace: the second half of `run`",
                       "walcrash check replace.trace --observe 'cat f' --model all");
  auto& settings = verb.keep<scenario::Settings>();
  const auto& path = verb.argument("TRACE", "A file from `walcrash record`");
  add_options(verb, settings,
              {Group::kChecker, Group::kServer, Group::kUser, Group::kModels, Group::kSearch,
               Group::kEffort});
  add_shard_option(verb, "Do part I of N of the search", settings.search.shard);
  auto& outputs = verb.keep<Outputs>(verb);
  verb.run = [&] {
    const sim::TracePtr trace = scenario::load_trace(path);
    settings.recording.directories = trace->recording.directories();
    if (!trace->recording.server.empty() && !settings.recording.server) {
      complain(
          "the trace was recorded with a server; if the checker needs one, give --server and "
          "--ready");
    }
    outputs.watch(settings.search);
    std::vector<result::Result> results = scenario::prove(settings, trace);
    for (result::Result& result : results) add_commands(result, path, settings);
    return outputs.deliver(
        report::report_of(results, style(), {.keep_going = settings.search.keep_going}));
  };
}

}  // namespace walcrash::cli
