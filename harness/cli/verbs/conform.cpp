#include <algorithm>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/cli/conform_report.h"
#include "walcrash/cli/outputs.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/conform/crash_device.h"
#include "walcrash/litmus/random_case.h"
#include "walcrash/scenario/settings.h"

namespace walcrash::cli {
namespace {

constexpr std::uint64_t kDefaultRandom = 20;

struct ConformRequest {
  std::vector<litmus::Filesystem> filesystems;
  std::vector<std::string> models;
  std::vector<std::string> cases;
  std::optional<std::uint64_t> random;
  std::uint64_t seed = 1;
  unsigned runs = 2;
  bool no_litmus = false;
  bool recorded = false;
  std::optional<OutputFile> save;
  std::shared_ptr<Outputs> outputs;
};

void add_filesystem(ConformRequest& request, const std::string& name) {
  const auto named =
      name == "all" ? litmus::filesystems() : std::vector{litmus::filesystem_named(name)};
  for (const litmus::Filesystem& filesystem : named) {
    std::erase_if(request.filesystems,
                  [&](const auto& old) { return old.name == filesystem.name; });
    request.filesystems.push_back(filesystem);
  }
}

std::vector<litmus::Case> chosen_cases(const ConformRequest& request) {
  std::vector<litmus::Case> cases = litmus::load_cases(request.cases);
  if (request.recorded) {
    if (cases.empty() || request.random)
      fail("--recorded takes files from --save, and no --random");
    return cases;
  }
  if (cases.empty() && !request.no_litmus) cases = litmus::builtin_litmus_tests();
  const std::uint64_t random = request.random.value_or(request.cases.empty() ? kDefaultRandom : 0);
  for (std::uint64_t i = 0; i < random; ++i) cases.push_back(litmus::random_case(request.seed + i));
  if (cases.empty()) fail("there is nothing to run: --no-litmus needs --random 1 or more");
  for (litmus::Case& one : cases) one.sightings.clear();
  return cases;
}

void require_means(const std::vector<litmus::Filesystem>& filesystems) {
  for (const litmus::Filesystem& filesystem : filesystems) {
    const std::vector<std::string> missing = conform::missing_for(filesystem);
    if (missing.empty()) continue;
    fail("cannot crash a real {} here. Missing: {}. --recorded judges saved states without these",
         filesystem.name, fmt::join(missing, "; "));
  }
}

// Adds what it sees to `cases`.
void crash(const ConformRequest& request, const litmus::Filesystem& filesystem,
           std::vector<litmus::Case>& cases, Trial& trial) {
  conform::CrashDevice rig(filesystem);
  std::size_t done = 0;
  for (litmus::Case& one : cases) {
    request.outputs->progress().show(fmt::format("{}: workload {} of {}, {} so far",
                                                 filesystem.name, ++done, cases.size(),
                                                 counted(trial.images, "image")));
    conform::Crashes crashes = rig.crash(one.workload, request.runs, request.seed + done);
    trial.images += crashes.images;
    std::ranges::move(crashes.sightings, std::back_inserter(one.sightings));
    for (const std::string& why : crashes.damage) {
      trial.damage.push_back({{.name = one.name, .workload = one.workload}, why});
    }
  }
}

int conform(ConformRequest& request) {
  std::vector<litmus::Case> cases = chosen_cases(request);
  const std::vector<model::Model> models = model::load_all(request.models);
  if (!request.recorded) require_means(request.filesystems);

  std::vector<Trial> trials;
  for (const litmus::Filesystem& filesystem : request.filesystems) {
    Trial& trial = trials.emplace_back(Trial{.filesystem = filesystem.name});
    if (!request.recorded) crash(request, filesystem, cases, trial);
    for (const model::Model& model :
         request.models.empty() ? std::vector{model::load(filesystem.name)} : models) {
      trial.conformances.push_back(conform::conformance(cases, filesystem.name, model));
    }
    if (trial.conformances[0].workloads == 0 && trial.damage.empty()) {
      fail("these cases hold no state that was seen on {}", filesystem.name);
    }
    request.outputs->print(trial_text(trial));
  }
  if (request.save) {
    for (const litmus::Case& one : cases) request.save->write(litmus::observation_text(one) + "\n");
    request.save->commit();
  }
  request.outputs->write({}, trial_extras(trials));
  return std::ranges::all_of(trials, &Trial::conforms) ? 0 : 1;
}

std::vector<Option> options_of(ConformRequest& request) {
  using Value = const std::string&;
  using enum Option::Arity;
  using scenario::whole_number;
  return {
      {"CASE", "", "Litmus tests or files to run (default: all tests, and random workloads)",
       [&](Value name) { request.cases.push_back(name); }, kMany},
      {"--fs", "NAME", "ext4, ext4-journal, ext4-writeback, ext4-fast-commit, xfs, btrfs or all",
       [&](Value name) { add_filesystem(request, name); }, kMany, /*required=*/true},
      {"--model", "MODEL", "A model's name, a model file, or 'all' (default: the filesystem's own)",
       [&](Value name) { request.models.push_back(name); }, kMany},
      {"--random", "N", "How many random workloads to run (default: 20, or none with CASE)",
       [&](Value count) { request.random = whole_number(count, 0, 10000); }},
      {"--seed", "N", "The seed of the first random workload (default: 1)",
       [&](Value seed) { request.seed = whole_number(seed, 0, std::uint64_t{1} << 62U); }},
      {"--runs", "N", "Runs of each workload, amid different background activity (default: 2)",
       [&](Value runs) { request.runs = static_cast<unsigned>(whole_number(runs, 1, 1000)); }},
      {"--no-litmus", "", "Run only the random workloads", [&](Value) { request.no_litmus = true; },
       kFlag},
      {"--save", "FILE", "Write every state that was seen",
       [&](Value path) { request.save.emplace(path); }},
      {"--recorded", "", "Run nothing: judge the states that the CASE files hold; needs no root",
       [&](Value) { request.recorded = true; }, kFlag},
  };
}

}  // namespace

Verb conform_verb() {
  auto request = std::make_shared<ConformRequest>();
  Verb verb{
      .name = "conform",
      .summary = "Crash a real filesystem, and report states that its model does not allow",
      .example = "sudo walcrash conform --fs ext4",
      .options = options_of(*request),
      .run = [request] { return conform(*request); },
  };
  request->outputs = Outputs::add_to(verb);
  return verb;
}

}  // namespace walcrash::cli
