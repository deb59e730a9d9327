// Where the report of a verb goes: standard output, --json, --html and --junit.
#pragma once

#include <string>

#include "walcrash/base/file.h"
#include "walcrash/cli/terminal.h"
#include "walcrash/cli/verb.h"
#include "walcrash/report/verbs/report.h"
#include "walcrash/scenario/scenario.h"

namespace walcrash::cli {

class Outputs {
 public:
  // Adds the three options to `verb`. If --json names the report of an earlier shard, that is
  // removed at once: `merge` must not take it for the report of a command that failed.
  explicit Outputs(Verb& verb);

  // Throws Error if one of the files would lie under the directory under test.
  void keep_out_of(std::span<const std::string> directories) const;

  // These draw the progress line: for a search with these options, and for any text.
  void watch(explore::Options& options);
  std::function<void(std::string_view)> progress();
  // Prints a line for each scenario as it ends.
  scenario::Listener listener(const result::Sharding& sharding);

  // Clears the progress line first. `text` must be printable already.
  void print(std::string_view text);

  // Writes the files that were asked for, prints the report, and returns its exit code. After an
  // interrupt, it throws instead.
  int deliver(const report::Report& report);

 private:
  void remove_earlier_shard(const std::string& path);

  // What tells this command from others whose JUnit reports a CI job may gather.
  std::string class_name() const;

  const Verb* verb_;
  std::string title_;
  std::string json_;
  std::string html_;
  std::string junit_;
  std::optional<OutputFile> json_file_;
  ProgressLine progress_;
};

}  // namespace walcrash::cli
