#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/check/checker_run.h"
#include "walcrash/check/command.h"
#include "walcrash/check/cores.h"
#include "walcrash/check/outside/live_directory.h"
#include "walcrash/check/outside/outside_paths.h"
#include "walcrash/check/outside/shared_files.h"
#include "walcrash/check/reads/watcher.h"
#include "walcrash/check/state/workspace.h"
#include "walcrash/tracer/tracer.h"

namespace walcrash::check {

struct Check {
  std::string name;
  std::string command;
  std::optional<std::string> item;
};

// What all workers share. Only what it holds by pointer changes.
struct Plan {
  Commands commands;
  std::vector<Check> checks;
  LiveDirectory live;
  tracer::Filter filter = checker_filter(Watch::kAll);
  tracer::Filter changes_filter = checker_filter(Watch::kChanges);
  std::unique_ptr<Cores> cores = std::make_unique<Cores>();
  std::unique_ptr<SharedFiles> shared = std::make_unique<SharedFiles>();
  std::unique_ptr<Guests> guests = std::make_unique<Guests>();
};

// Runs shell commands on crash states that it puts on disk.
class CommandChecker final : public search::Checker {
 public:
  explicit CommandChecker(std::shared_ptr<const Plan> plan);

  search::Answer run(std::size_t check, sim::View& state, Deadline deadline) override;
  search::Answer run_roughly(std::size_t check, sim::View& state, Deadline deadline) override;
  trace::Trace record(std::size_t check, sim::View& state, Deadline deadline) override;
  // `state` is the last of a run, and `copy` stands in for it.
  search::Answer run_on_copy(std::size_t check, sim::View& state, const RealCopy& copy,
                             Deadline deadline);

 private:
  search::Answer run_watching(Watch watch, std::size_t check, sim::View& state, Deadline deadline);
  // Nothing if another run may have spoilt the answer.
  std::optional<search::Answer> attempt(const Check& check, sim::View& state, const RealCopy* copy,
                                        Watch watch, Deadline deadline);
  std::vector<std::string> environment(const Check& check, sim::View& state) const;
  RunEnd trace(const tracer::Launch& launch, Watcher& watcher, SharedFiles::Turn& turn,
               Deadline deadline);

  std::shared_ptr<const Plan> plan_;
  std::vector<std::string> environment_;  // what is the same in every run
  std::string scratch_parent_;
  Workspace workspace_;
  OutsidePaths outside_;
};

}  // namespace walcrash::check
