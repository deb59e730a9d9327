#include "walcrash/vet/vet.h"

#include "walcrash/base/error.h"
#include "walcrash/cli/postgres_options.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/postgres/build.h"
#include "walcrash/scenario/suite_file.h"

namespace walcrash::cli {
namespace {

vet::ScenarioSource source_of(const std::string& suite, const postgres::Request& request) {
  if (suite == "postgres") return std::bind_front(postgres::with_scenarios, request);
  if (request.is_for_postgres()) {
    fail(
        "--sql, --setup, --regress, --fuzz, --seed, --corpus, --standby, --separate-wal, --set and "
        "--user are only for `walcrash vet postgres`");
  }
  const auto scenarios =
      scenario::select(scenario::load_suite(suite, request.settings), request.scenarios);
  return [scenarios](const std::string& /*build*/, const auto& use) { use(scenarios); };
}

}  // namespace

void add_vet(Verb& program) {
  Verb& verb = program.add_verb(
      "vet", "Run a suite on two builds, and report what the patch breaks, fixes and saves",
      "walcrash vet postgres --baseline stock/bin --patched patched/bin");
  auto& request = verb.keep<postgres::Request>();
  auto& builds = verb.keep<result::Builds<std::string>>();
  auto& markdown = verb.keep<bool>();
  const auto& suite = verb.argument("SUITE", "A suite file, or 'postgres' for the built-in one");
  verb.option("--baseline", "BUILD",
              "The build without the patch: $WALCRASH_BUILD, or a bin folder", builds.baseline)
      ->required();
  verb.option("--patched", "BUILD", "The build with it", builds.patched)->required();
  verb.flag("--markdown", "Print Markdown, and not plain text of 72 columns", markdown);
  add_selection(verb, "--only,--scenario", request.scenarios);
  add_postgres_options(verb, request);
  auto& outputs = verb.keep<Outputs>(verb);
  verb.run = [&] {
    model::load_all(request.settings.models);
    if (suite == "postgres") postgres::require_sense(request);
    const auto resolve = suite == "postgres" ? postgres::find_build : vet::suite_build;
    builds = {resolve(builds.baseline), resolve(builds.patched)};
    // The patched build is fuzzed, and both are then compared on what that has found.
    std::optional<postgres::Fuzzed> fuzzed;
    if (suite == "postgres" && request.fuzz) {
      request.settings.search.keep_going = true;
      fuzzed = postgres::fuzz(request, builds.patched, "fuzz", fuzz_listener(outputs));
      request.scripts = fuzzed->scripts;
    }
    outputs.watch(request.settings.search);
    result::Review review =
        vet::review(builds, source_of(suite, request), {.starts = outputs.listener({}).starts});
    if (fuzzed) vet::add_exploration(fuzzed->outcome, review);
    return outputs.deliver(report::report_of(review, markdown));
  };
}

}  // namespace walcrash::cli
