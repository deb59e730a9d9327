#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/check/command.h"
#include "walcrash/check/cores.h"
#include "walcrash/check/reads/live_directory.h"
#include "walcrash/check/reads/outside_paths.h"
#include "walcrash/check/state/workspace.h"
#include "walcrash/tracer/tracer.h"

namespace walcrash::check {

struct Check {
  std::string name;
  std::string command;
  std::optional<std::string> item;
};

// What all workers share. Only the cores change.
struct Plan {
  Commands commands;
  std::vector<Check> checks;
  LiveDirectory live;
  tracer::Filter filter;
  std::unique_ptr<Cores> cores = std::make_unique<Cores>();
};

// Runs shell commands on crash states that it puts on disk.
class CommandChecker final : public search::Checker {
 public:
  explicit CommandChecker(std::shared_ptr<const Plan> plan);

  search::Answer run(std::size_t check, sim::View& state, Deadline deadline) override;
  trace::Trace record(std::size_t check, sim::View& state, Deadline deadline) override;

 private:
  std::vector<std::string> environment(const Check& check, sim::View& state) const;
  // Returns the wait status, once no process of the checker is left.
  int trace(const Check& check, const tracer::Launch& launch, sim::View& state, Deadline deadline);

  std::shared_ptr<const Plan> plan_;
  std::vector<std::string> environment_;  // what is the same in every run
  Workspace workspace_;
  OutsidePaths outside_;
};

}  // namespace walcrash::check
