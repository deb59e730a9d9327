#include "walcrash/vet/vet.h"

#include <boost/filesystem/path.hpp>

#include "walcrash/base/error.h"
#include "walcrash/cli/postgres_options.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/postgres/build.h"
#include "walcrash/scenario/suite_file.h"

namespace walcrash::cli {
namespace {

vet::ScenarioSource source_of(const std::string& suite, postgres::Request request,
                              const std::string& build, const std::vector<std::string>& settings) {
  std::ranges::copy(settings, std::back_inserter(request.assignments));
  if (suite == "postgres")
    return std::bind_front(postgres::with_scenarios, std::move(request), build);
  if (request.is_for_postgres()) {
    fail(
        "--sql, --setup, --regress, --fuzz, --seed, --corpus, --standby, --separate-wal, --user, "
        "and the options for settings and for initdb are only for `walcrash vet postgres`");
  }
  const auto scenarios =
      scenario::select(scenario::load_suite(suite, request.settings), request.scenarios);
  return [scenarios](const auto& use) { use(scenarios); };
}

}  // namespace

void add_vet(Verb& program) {
  Verb& verb = program.add_verb(
      "vet", "Run a suite on two builds, and report what the patch breaks, fixes and saves",
      "walcrash vet postgres --baseline stock/bin --patched patched/bin");
  auto& request = verb.keep<postgres::Request>();
  auto& review = verb.keep<vet::Request>();
  auto& builds = review.builds;
  auto& settings = verb.keep<result::Builds<std::vector<std::string>>>();
  auto& markdown = verb.keep<bool>();
  const auto& suite = verb.argument("SUITE", "A suite file, or 'postgres' for the built-in one");
  verb.option("--baseline", "BUILD",
              "The build without the patch: $WALCRASH_BUILD, or a bin folder", builds.baseline);
  verb.option("--patched", "BUILD",
              "The build with it (default, with a setting of its own: the same)", builds.patched);
  add_setting_option(verb, "--baseline-set", "A setting for the baseline's PostgreSQL alone",
                     settings.baseline);
  add_setting_option(verb, "--patched-set", "A setting for the patched PostgreSQL alone",
                     settings.patched);
  verb.option("--time", "DIR", "Also time each workload, unrecorded, on the disk of this directory",
              review.timed_in);
  verb.option("--rounds", "N", "How often --time runs each build (default: 9)", review.rounds)
      ->check(within(1, 1000));
  verb.flag("--markdown", "Print Markdown, and not plain text of 72 columns", markdown);
  add_selection(verb, "--only,--scenario", request.scenarios);
  add_postgres_options(verb, request);
  auto& outputs = verb.keep<Outputs>(verb);
  verb.run = [&] {
    model::load_all(request.settings.models);
    if (suite == "postgres") postgres::require_sense(request);
    const auto resolve = suite == "postgres" ? postgres::find_build : vet::suite_build;
    const bool has_sides = !settings.baseline.empty() || !settings.patched.empty();
    if (!has_sides && builds.baseline.empty()) fail("--baseline is required");
    if (!has_sides && builds.patched.empty()) fail("--patched is required");
    if (verb.count("--rounds") > 0 && review.timed_in.empty()) fail("--rounds needs --time");
    if (!review.timed_in.empty())
      review.timed_in = boost::filesystem::path(ScratchDir("time", review.timed_in).path())
                            .parent_path()
                            .string();
    builds = {resolve(builds.baseline.empty() ? builds.patched : builds.baseline),
              resolve(builds.patched.empty() ? builds.baseline : builds.patched)};
    // The patched build is fuzzed, and both are then compared on what that has found.
    std::optional<postgres::Fuzzed> fuzzed;
    if (suite == "postgres" && request.fuzz) {
      postgres::Request patched = request;
      patched.settings.search.keep_going = true;
      std::ranges::copy(settings.patched, std::back_inserter(patched.assignments));
      fuzzed = postgres::fuzz(patched, builds.patched, "fuzz", fuzz_listener(outputs));
      request.scripts = fuzzed->scripts;
    }
    outputs.watch(request.settings.search);
    review.sources = {source_of(suite, request, builds.baseline, settings.baseline),
                      source_of(suite, request, builds.patched, settings.patched)};
    result::Review done = vet::review(review, outputs.listener({}));
    if (fuzzed) vet::add_exploration(fuzzed->outcome, done);
    return outputs.deliver(report::report_of(done, markdown));
  };
}

}  // namespace walcrash::cli
