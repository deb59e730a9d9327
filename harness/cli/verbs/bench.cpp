#include "walcrash/wal/bench/bench.h"

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/scratch.h"
#include "walcrash/base/text.h"
#include "walcrash/cli/options.h"
#include "walcrash/cli/outputs.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/cli/verbs/wal.h"
#include "walcrash/report/json.h"
#include "walcrash/wal/bench/mounts.h"

namespace walcrash::cli {
namespace {

using report::Json;

// The choices that a comparison is about, the defaults among them too.
std::vector<std::string> choices(wal::Task task, const wal::Strategy& strategy) {
  using wal::Task;
  if (task == Task::kCommit) {
    return {wal::assignment(strategy, "sync"), wal::assignment(strategy, "blocks")};
  }
  if (task == Task::kRecycle) return {wal::assignment(strategy, "recycle")};
  const bool creates = task == Task::kCreate || task == Task::kCreateAndFill;
  return {wal::assignment(strategy, creates ? "init" : "twophase")};
}

std::vector<std::string> deciding_choices(const wal::Strategy& strategy) {
  std::vector<std::string> all;
  for (const char* key : {"init", "sync", "recycle", "twophase"}) {
    all.push_back(wal::assignment(strategy, key));
  }
  return all;
}

report::Grid grid_of(const wal::Comparison& comparison) {
  const auto milliseconds = [](double seconds) {
    return report::GridCell{fmt::format("{:.3f} ms", seconds * 1000)};
  };
  report::Grid grid{.headings = {comparison.title, "verdict", "median", "least", "most"}};
  for (const wal::Timed& row : comparison.rows) {
    grid.rows.push_back({{fmt::to_string(fmt::join(choices(comparison.task, row.strategy), " "))},
                         report::verdict_cell(row.verdict)});
    if (row.seconds.empty()) {
      grid.rows.back().push_back({row.refusal, report::Tone::kWarning});
      continue;
    }
    for (const double seconds : {row.median(), row.seconds.front(), row.seconds.back()}) {
      grid.rows.back().push_back(milliseconds(seconds));
    }
  }
  return grid;
}

Json json_of(const wal::Bench& bench) {
  Json::Array timings;
  for (const wal::Comparison& comparison : bench.comparisons) {
    for (const wal::Timed& row : comparison.rows) {
      Json& timing = timings.emplace_back();
      timing.set("task", comparison.name);
      timing.set("set", Json::array_of(choices(comparison.task, row.strategy)));
      timing.set("verdict", result::verdict_name(row.verdict));
      timing.set("seconds", Json::array_of(row.seconds));
      if (row.seconds.empty()) {
        timing.set("refused", row.refusal);
      } else {
        timing.set("median", row.median()).set("spread", row.seconds.back() - row.seconds.front());
      }
    }
  }
  Json document = report::json(bench.results);
  document.set("timings", timings);
  document.set("fastest",
               bench.fastest ? Json::array_of(deciding_choices(*bench.fastest)) : Json());
  return document;
}

int run(wal::BenchOptions options, const scenario::Settings& settings, Outputs& outputs) {
  {
    const ScratchDir can_write("bench", options.directory);
  }
  if (settings.models.size() > 1 || settings.models == std::vector<std::string>{"all"}) {
    fail("bench takes one --model: that of the filesystem under {}", options.directory);
  }
  const wal::Mount mount = wal::mount_of(options.directory);
  const model::Model model =
      model::load(settings.models.empty() ? wal::model_for(mount) : settings.models.front());
  options.proofs.search.jobs = settings.search.jobs;
  options.proofs.progress = [&outputs](std::string_view text) { outputs.progress().show(text); };
  outputs.print(
      fmt::format("{} is on {}: the verdicts are for the model {}. Each time is of {}.\n\n",
                  printable(options.directory), printable(mount.type), printable(model.name),
                  counted(options.repeats, "try", "tries")));

  const wal::Bench bench = wal::bench(options, model);
  Extras extras{.json = json_of(bench)};
  extras.json->set("filesystem", mount.type)
      .set("model", model.name)
      .set("repeats", options.repeats);
  for (const wal::Comparison& comparison : bench.comparisons) {
    extras.grids.push_back(grid_of(comparison));
    outputs.print(report::text(extras.grids.back(), Outputs::style()) + "\n");
  }
  outputs.write(bench.results, extras);
  if (!bench.fastest) {
    outputs.print(fmt::format("The fastest choices are not proved together under {}.\n",
                              printable(model.name)));
    return result::exit_code(result::Verdict::kViolation);
  }
  outputs.print(fmt::format("The fastest strategy that is proved under {}: {}\n",
                            printable(model.name),
                            fmt::join(deciding_choices(*bench.fastest), " ")));
  return 0;
}

}  // namespace

Verb bench_verb() {
  Verb verb{
      .name = "bench",
      .summary = "Time the built-in strategies on a disk, and name the fastest that is proved",
      .example = "walcrash bench /var/lib/postgresql --json bench.json",
  };
  const auto directory =
      add_argument(verb, "DIR", "A directory on that disk; it is left as it was");
  const auto options = std::make_shared<wal::BenchOptions>();
  const auto add = [&](std::string name, std::string help, auto member, std::uint64_t least,
                       std::uint64_t most) {
    verb.options.push_back({std::move(name), "N", std::move(help), [=](const std::string& text) {
                              (*options).*member = scenario::whole_number(text, least, most);
                            }});
  };
  add("--repeats", "Tries of each timing (default: 5)", &wal::BenchOptions::repeats, 1, 1000);
  add("--segment-size", "Bytes of a created segment (default: 16777216)",
      &wal::BenchOptions::segment_size, wal::kPageSize, wal::kMaxSegmentSize);
  add("--segments", "Segments to recycle (default: 1000)", &wal::BenchOptions::segments, 1,
      wal::kMaxSegments);
  const auto settings = std::make_shared<scenario::Settings>();
  add_option(verb, settings, "--model");
  verb.options.back().help = "The model for the verdicts (default: that of DIR's filesystem)";
  add_preemptions_option(verb, RequestPtr(options, &options->proofs));
  add_option(verb, settings, "--jobs");
  const auto outputs = Outputs::add_to(verb);
  verb.run = [=] {
    options->directory = *directory;
    return run(*options, *settings, *outputs);
  };
  return verb;
}

}  // namespace walcrash::cli
