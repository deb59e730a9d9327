// Trace files: those that users ask for, and those kept so that a finding can be replayed.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "walcrash/scenario/scenario.h"

namespace walcrash::scenario {

// $XDG_CACHE_HOME/walcrash, which is made if it is missing.
std::string cache_folder();

sim::TracePtr load_trace(const std::string& path);

// Saves the traces of one command, in the order of its runs.
class TraceFiles {
 public:
  // `output` is the value of -o, or empty. Throws Error if it lies under one of `directories`,
  // which are those under test.
  explicit TraceFiles(std::string output = {}, std::span<const std::string> directories = {});

  // With -o FILE it saves the first trace to FILE and the others to FILE.1, FILE.2 and so on, and
  // returns the name. A name that holds anything but an earlier added run is passed over. The
  // newest trace is not saved twice.
  std::optional<std::string> add(const sim::TracePtr& trace);

  // Adds the trace, and makes the findings replayable. It goes to the folder of --keep; or, if it
  // is in no file, to the cache, $XDG_CACHE_HOME/walcrash, from which old traces are removed.
  void make_replayable(const sim::TracePtr& trace, result::Result& result,
                       const Settings& settings);

 private:
  std::string output_;
  std::size_t next_number_ = 0;
  sim::TracePtr newest_;
  std::optional<std::string> newest_file_;
};

// Keeps the traces that have findings, and gives those their replay commands.
std::vector<result::ScenarioResult> replayable_results(std::span<Outcome> outcomes);

}  // namespace walcrash::scenario
