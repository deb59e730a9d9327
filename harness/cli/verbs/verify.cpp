#include "walcrash/cli/shard.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/trace_files.h"

namespace walcrash::cli {
namespace {

report::Report verify_one(const wal::Request& request, const scenario::Settings& settings,
                          const ScenarioShard& shard, const std::string& trace_path) {
  std::vector<model::Model> models = model::load_all(settings.models);
  const result::Sharding sharding = shard.narrow(models);
  if (models.empty()) return report::report_of(std::vector<result::Result>(), style(), sharding);
  scenario::TraceFiles traces(trace_path);
  std::vector<result::Result> results;
  for (wal::Verified& verified : wal::verify(request, models)) {
    traces.make_replayable(verified.trace, verified.result, settings);
    results.push_back(std::move(verified.result));
  }
  if (!sharding.assignment) warn_of_unused_acceptances(settings, results);
  return report::report_of(results, style(), sharding);
}

report::Report verify_matrix(const wal::Request& request, const scenario::Settings& settings,
                             const ScenarioShard& shard) {
  const std::vector<model::Model> models =
      model::load_all(settings.models.empty() ? std::vector<std::string>{"all"} : settings.models);
  std::vector<wal::MatrixRow> rows = wal::matrix_rows();
  const result::Sharding sharding = shard.narrow(rows);
  wal::fill_matrix(rows, request, models);
  return report::report_of(rows, request.preemptions, models.front().name, style(), sharding);
}

}  // namespace

void add_verify(Verb& program) {
  Verb& verb =
      program.add_verb("verify", "Prove or refute a strategy of the built-in write-ahead log",
                       "walcrash verify --model ext4 --set recycle=batched --set fence=none");
  auto& request = verb.keep<wal::Request>();
  auto& settings = verb.keep<scenario::Settings>();
  auto& matrix = verb.keep<bool>();
  auto& trace_path = verb.keep<std::string>();
  add_strategy_options(verb, request);
  verb.flag("--matrix",
            "Check the named strategies under all models; exit 0 if each is as expected", matrix);
  add_preemptions_option(verb, request);
  add_schedule_option(verb, request, "Explore only this interleaving, as a finding names it");
  add_options(verb, settings, {Group::kModels, Group::kSearch, Group::kEffort, Group::kFaults});
  const auto& shard = verb.keep<ScenarioShard>(verb);
  add_trace_output(verb, trace_path);
  add_option(verb, settings, "--keep");
  auto& outputs = verb.keep<Outputs>(verb);
  verb.exclude("--schedule", {"--preemptions"}, "explores one interleaving");
  verb.exclude("--matrix",
               {"--set", "--workload", "--schedule", "--fail", "--short", "--kill", "--delay",
                "--disk-full", "--faults", "--races", "--crashes"},
               "has its own strategies, workload and faults");
  verb.exclude("--matrix", {"--keep-going", "--accept", "--output", "--keep"},
               "gives only verdicts");
  verb.run = [&] {
    outputs.watch(settings.search);
    request.faults = settings.recording.faults;
    if (settings.each_fault)
      request.sweeps = {wal::Sweep::kEachFault, wal::Sweep::kKills, wal::Sweep::kFullDisk};
    if (settings.races) request.sweeps.push_back(wal::Sweep::kRaces);
    request.search = scenario::search_from_now(settings);
    request.progress = outputs.progress();
    return outputs.deliver(matrix ? verify_matrix(request, settings, shard)
                                  : verify_one(request, settings, shard, trace_path));
  };
}

}  // namespace walcrash::cli
