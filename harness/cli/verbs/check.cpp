#include "walcrash/cli/options.h"
#include "walcrash/cli/outputs.h"
#include "walcrash/cli/shard.h"
#include "walcrash/cli/traces.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/pipeline.h"

namespace walcrash::cli {
namespace {

int check(const std::string& path, scenario::Settings& settings, Outputs& outputs) {
  const sim::TracePtr trace = load_trace(path);
  settings.recording.directory = trace->recording.directory;
  outputs.watch(settings.search);
  std::vector<result::Result> results = scenario::prove(settings, trace);
  for (result::Result& result : results) add_replay_commands(result, path, settings);
  Extras extras;
  if (settings.search.shard) {
    extras.json = report::shard_report(results, settings.search.keep_going);
  }
  return outputs.conclude(results, extras);
}

}  // namespace

Verb check_verb() {
  Verb verb{
      .name = "check",
      .summary = "Check the crash states of a trace: the second half of `run`",
      .example = "walcrash check replace.trace --observe 'cat f' --model all",
  };
  const auto settings = std::make_shared<scenario::Settings>();
  const auto path = add_argument(verb, "TRACE", "A file from `walcrash record`");
  add_options(verb, settings, {Group::kChecker, Group::kModels, Group::kSearch, Group::kEffort});
  add_search_shard(verb, settings);
  const auto outputs = Outputs::add_to(verb);
  verb.run = [=] { return check(*path, *settings, *outputs); };
  return verb;
}

}  // namespace walcrash::cli
