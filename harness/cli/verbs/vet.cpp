#include "walcrash/report/vet.h"

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/cli/options.h"
#include "walcrash/cli/postgres_options.h"
#include "walcrash/cli/scenarios.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/model/model.h"
#include "walcrash/postgres/build.h"
#include "walcrash/report/json.h"
#include "walcrash/scenario/suite_file.h"
#include "walcrash/vet/vet.h"

namespace walcrash::cli {
namespace {

using Outcomes = std::vector<scenario::Outcome>;

struct Arguments {
  result::Builds<std::string> builds;
  bool markdown = false;
};

// Scenarios run elsewhere, so a path has to be absolute. Any other word is theirs to understand.
std::string build_value(const std::string& argument) {
  boost::system::error_code missing;
  if (!boost::filesystem::exists(argument, missing)) return argument;
  return boost::filesystem::absolute(argument).string();
}

Outcomes run_on(const std::string& build, const std::string& source,
                const postgres::Request& request, Outputs& outputs) {
  Outcomes outcomes;
  const auto run_all = [&](const std::vector<scenario::Scenario>& scenarios) {
    for (const scenario::Scenario& scenario : scenarios) {
      outcomes.push_back(run_scenario(vet::for_vetting(scenario, build), outputs));
    }
  };
  if (source == "postgres") {
    postgres::with_scenarios(request, build, run_all);
  } else {
    run_all(scenario::select(scenario::load_suite(source, request.settings), request.scenarios));
  }
  return outcomes;
}

report::TestCase test_case(const result::Review& one_scenario) {
  const result::ScenarioReview& scenario = one_scenario.scenarios.front();
  report::TestCase test{.name = scenario.name, .detail = report::mail(one_scenario)};
  if (scenario.error || result::exit_code(verdict_of(one_scenario)) != 0) {
    test.outcome =
        scenario.error ? report::TestCase::Outcome::kError : report::TestCase::Outcome::kFailed;
    test.message = report::conclusion(one_scenario);
  }
  return test;
}

// The results in the files are those of the patched build.
void write_files(const result::Review& review, const Outcomes& patched, Outputs& outputs) {
  std::vector<result::Result> results;
  for (const scenario::Outcome& outcome : patched) {
    results.insert(results.end(), outcome.results.begin(), outcome.results.end());
  }
  report::Json document = report::json(results);
  report::add_json(document, review);
  std::vector<report::TestCase> cases;
  cases.reserve(review.scenarios.size());
  for (const result::ScenarioReview& scenario : review.scenarios) {
    cases.push_back(test_case({review.builds, {scenario}}));
  }
  outputs.write(results, {.json = document, .grids = {report::grid(review)}, .cases = cases});
}

int vet(const std::string& source, const Arguments& arguments, const postgres::Request& request,
        Outputs& outputs) {
  if (source != "postgres" && !(request.configuration + request.user).empty()) {
    fail("--set and --user are only for `walcrash vet postgres`");
  }
  model::load_all(request.settings.models);
  const auto resolve = source == "postgres" ? postgres::find_build : build_value;
  result::Review review{
      .builds = {resolve(arguments.builds.baseline), resolve(arguments.builds.patched)}};
  const Outcomes baseline = run_on(review.builds.baseline, source, request, outputs);
  Outcomes patched = run_on(review.builds.patched, source, request, outputs);
  make_replayable(patched);
  if (baseline.size() != patched.size()) fail("{} changed while it was being run", source);
  for (std::size_t i = 0; i < patched.size(); ++i) {
    review.scenarios.push_back(vet::compare(baseline[i], patched[i]));
  }

  write_files(review, patched, outputs);
  outputs.print(arguments.markdown ? report::markdown(review) : report::mail(review));
  for (const result::ScenarioReview& scenario : review.scenarios) {
    if (scenario.error) fail("{}: {}", scenario.name, *scenario.error);
  }
  return result::exit_code(verdict_of(review));
}

}  // namespace

Verb vet_verb() {
  Verb verb{
      .name = "vet",
      .summary = "Run a suite on two builds, and report what the patch breaks, mends and saves",
      .example = "walcrash vet postgres --baseline stock/bin --patched patched/bin",
  };
  const auto source =
      add_argument(verb, "SUITE", "A suite file, or 'postgres' for the built-in one");
  const auto arguments = std::make_shared<Arguments>();
  const auto add_build = [&](std::string option, std::string help, std::string& build) {
    const auto take = [arguments, &build](const std::string& value) {
      if (value.empty()) fail("the build's name is empty");
      build = value;
    };
    verb.options.push_back({.names = std::move(option),
                            .value = "BUILD",
                            .help = std::move(help),
                            .take = take,
                            .required = true});
  };
  add_build("--baseline", "The build without the patch: $WALCRASH_BUILD, or a bin folder",
            arguments->builds.baseline);
  add_build("--patched", "The build with it", arguments->builds.patched);
  verb.options.push_back({
      .names = "--markdown",
      .help = "Print Markdown, and not plain text of 72 columns",
      .take = [arguments](const std::string&) { arguments->markdown = true; },
      .arity = Option::Arity::kFlag,
  });
  const auto names = add_selection(verb, "--only,--scenario");
  const auto request = add_postgres_options(verb);
  const auto outputs = Outputs::add_to(verb);
  verb.run = [=] {
    request->scenarios = *names;
    return vet(*source, *arguments, *request, *outputs);
  };
  return verb;
}

}  // namespace walcrash::cli
