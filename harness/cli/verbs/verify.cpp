#include "walcrash/cli/shard.h"
#include "walcrash/cli/traces.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/cli/verbs/wal.h"

namespace walcrash::cli {
namespace {

wal::Request completed(wal::Request request, const scenario::Settings& settings, Outputs& outputs) {
  request.faults = settings.recording.faults;
  if (settings.each_fault) request.sweeps.push_back(wal::Sweep::kEachFault);
  if (settings.races) request.sweeps.push_back(wal::Sweep::kRaces);
  request.search = scenario::search_from_now(settings);
  outputs.watch(request.search);
  request.progress = [&outputs](std::string_view text) { outputs.progress().show(text); };
  return request;
}

int verify_one(const wal::Request& request, const scenario::Settings& settings,
               const Dealer& dealer, TraceFiles& traces, Outputs& outputs) {
  const std::vector<model::Model> models = dealer.take(model::load_all(settings.models), outputs);
  if (models.empty()) return outputs.conclude({});
  std::vector<result::Result> results;
  sim::TracePtr newest;
  for (wal::Verified& verified : wal::verify(request, models)) {
    const scenario::Run run{.trace = verified.trace};
    if (run.trace != std::exchange(newest, run.trace)) traces.recorded(run);
    traces.make_replayable(run, verified.result, settings);
    results.push_back(std::move(verified.result));
  }
  return outputs.conclude(results);
}

}  // namespace

Verb verify_verb() {
  Verb verb{
      .name = "verify",
      .summary = "Prove or refute a strategy of the built-in write-ahead log",
      .example = "walcrash verify --model ext4 --set recycle=batched --set fence=none",
  };
  const auto request = std::make_shared<wal::Request>();
  const auto matrix = std::make_shared<bool>(false);
  add_strategy_options(verb, request);
  verb.options.push_back({
      .names = "--matrix",
      .help = "Check the named strategies under all models; exit 0 if each is as expected",
      .take = [matrix](const std::string&) { *matrix = true; },
      .arity = Option::Arity::kFlag,
  });
  add_preemptions_option(verb, request);
  add_schedule_option(verb, request, "Explore only this interleaving, as a finding names it");
  const auto settings = std::make_shared<scenario::Settings>();
  add_options(verb, settings, {Group::kModels, Group::kSearch, Group::kEffort, Group::kFaults});
  const auto dealer = Dealer::add_to(verb);
  const auto traces = TraceFiles::add_to(verb, /*required=*/false);
  const auto outputs = Outputs::add_to(verb);
  verb.run = [=] {
    const wal::Request whole = completed(*request, *settings, *outputs);
    return *matrix ? verify_matrix(whole, *settings, *dealer, *outputs)
                   : verify_one(whole, *settings, *dealer, *traces, *outputs);
  };
  return verb;
}

}  // namespace walcrash::cli
