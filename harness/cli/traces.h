// Trace files: those that users ask for, and those kept so that a finding can be replayed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "walcrash/base/file.h"
#include "walcrash/cli/options.h"
#include "walcrash/result/result.h"
#include "walcrash/scenario/pipeline.h"

namespace walcrash::cli {

sim::TracePtr load_trace(const std::string& path);

// Sets each finding's replay command. `trace_path` holds the trace that `result` speaks of.
void add_replay_commands(result::Result& result, const std::string& trace_path,
                         const scenario::Settings& settings);

// Saves the traces of one command.
class TraceFiles {
 public:
  // Adds -o to `verb`. A file that cannot be written is refused while parsing.
  static std::shared_ptr<TraceFiles> add_to(Verb& verb, bool required);

  // Throws Error if -o lies under the directory under test.
  void keep_out_of(const std::string& directory) const;

  // Call it for each run that has a trace. With -o FILE it saves the first to FILE and the others
  // to FILE.1, FILE.2 and so on, and returns the name.
  std::optional<std::string> recorded(const scenario::Run& run);

  // Makes the findings of the newest run replayable. If its trace is in no file yet, it goes to the
  // cache, $XDG_CACHE_HOME/walcrash, from which the oldest traces of earlier commands are removed.
  void make_replayable(const scenario::Run& run, result::Result& result,
                       const scenario::Settings& settings);

 private:
  std::string keep_in_cache(const trace::Trace& trace);

  std::string output_;
  std::size_t saved_ = 0;
  std::size_t cached_ = 0;
  std::optional<std::string> newest_;  // the file with the newest run's trace
};

}  // namespace walcrash::cli
