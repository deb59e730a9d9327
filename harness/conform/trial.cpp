#include "walcrash/conform/trial.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/conform/crash_device.h"
#include "walcrash/litmus/call_mixes.h"
#include "walcrash/litmus/random_case.h"

namespace walcrash::conform {
namespace {

constexpr std::uint64_t kDefaultRandom = 20;

std::vector<Filesystem> chosen_filesystems(const Request& request) {
  std::vector<Filesystem> chosen;
  for (const std::string& name : request.filesystems) {
    for (const auto& filesystem :
         name == "all" ? filesystems() : std::vector{filesystem_named(name)}) {
      std::erase_if(chosen, [&](const auto& old) { return old.name == filesystem.name; });
      chosen.push_back(filesystem);
    }
  }
  return chosen;
}

std::vector<litmus::Case> chosen_cases(const Request& request) {
  std::vector<litmus::Case> cases = litmus::load_cases(request.cases);
  if (request.recorded) {
    if (cases.empty() || request.random)
      fail("--recorded takes files from --save, and no --random");
    return cases;
  }
  if (cases.empty() && !request.no_litmus) cases = litmus::builtin_litmus_tests();
  const std::uint64_t random = request.random.value_or(request.cases.empty() ? kDefaultRandom : 0);
  for (std::uint64_t i = 0; i < random; ++i) cases.push_back(litmus::random_case(request.seed + i));
  for (std::uint64_t i = 0; request.pairs && i < litmus::call_pairs(); ++i) {
    cases.push_back(litmus::call_pair(request.seed + i));
  }
  if (cases.empty()) fail("there is nothing to run: --no-litmus needs --random 1 or more");
  for (litmus::Case& one : cases) one.sightings.clear();
  return cases;
}

// Adds what it sees to `cases`.
void crash(const Request& request, const Filesystem& filesystem, std::vector<litmus::Case>& cases,
           Trial& trial) {
  CrashDevice device(filesystem);
  std::size_t done = 0;
  for (litmus::Case& one : cases) {
    request.progress(fmt::format("{}: workload {} of {}, {} so far", filesystem.name, ++done,
                                 cases.size(), counted(trial.images, "image")));
    Crashes crashes = device.crash(one.workload, request.runs, request.seed + done);
    trial.images += crashes.images;
    std::ranges::move(crashes.sightings, std::back_inserter(one.sightings));
    for (const std::string& why : crashes.damage) {
      trial.damage.push_back({{.name = one.name, .workload = one.workload}, why});
    }
  }
}

}  // namespace

bool Trial::conforms() const {
  const auto agrees = [](const Conformance& one) { return one.disagreements.empty(); };
  return damage.empty() && std::ranges::all_of(conformances, agrees);
}

std::vector<litmus::Case> run_trials(const Request& request,
                                     const std::function<void(Trial)>& ended) {
  const std::vector<Filesystem> filesystems = chosen_filesystems(request);
  std::vector<litmus::Case> cases = chosen_cases(request);
  const std::vector<model::Model> models = model::load_all(request.models);
  for (const Filesystem& filesystem : filesystems) {
    if (!request.recorded)
      require_means(filesystem, ". --recorded judges saved states without these");
  }

  for (const Filesystem& filesystem : filesystems) {
    Trial trial{.filesystem = filesystem.name};
    if (!request.recorded) crash(request, filesystem, cases, trial);
    for (const model::Model& model :
         request.models.empty() ? std::vector{model::load(filesystem.name)} : models) {
      trial.conformances.push_back(conformance(cases, filesystem.name, model));
    }
    if (trial.conformances[0].workloads == 0 && trial.damage.empty()) {
      fail("these cases hold no state that was seen on {}", filesystem.name);
    }
    ended(std::move(trial));
  }
  return cases;
}

}  // namespace walcrash::conform
