#include "walcrash/base/text.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/wal/verify/programs.h"

namespace walcrash::cli {
namespace {

void add_part(Verb& verb, int (*run)(const std::string&, const wal::Request&)) {
  const auto& directory = verb.argument("DIR", "The log's directory");
  auto& request = verb.keep<wal::Request>();
  add_strategy_options(verb, request);
  if (verb.get_name() == "write") {
    add_schedule_option(verb, request,
                        "When to preempt (default: once the first segment has been renamed)");
  }
  verb.run = [&, run] {
    if (verb.get_name() == "init" && verb.count("--workload") > 0)
      complain("--workload has no bearing on a new log; give it to `wal write` and `wal check`");
    return run(directory, request);
  };
}

}  // namespace

void add_wal(Verb& program) {
  Verb& verb = program.add_verb(
      "wal", "Run the built-in write-ahead log on a real directory",
      "walcrash wal init d && "
      "walcrash run --dir d --check 'walcrash wal check .' -- walcrash wal write d");
  add_part(verb.add_verb("init", "Make a log with old segments to recycle",
                         "walcrash wal init d --set segments=8"),
           [](const std::string& directory, const wal::Request& request) {
             wal::init_directory(directory, request);
             return 0;
           });
  add_part(verb.add_verb("write", "Commit, prepare and checkpoint, with a mark for each promise",
                         "walcrash wal write d --set recycle=batched > marks"),
           [](const std::string& directory, const wal::Request& request) {
             wal::write_directory(directory, request);
             return 0;
           });
  add_part(verb.add_verb("check", "Recover, and exit 1 if a promise in $WALCRASH_MARKS is broken",
                         "WALCRASH_MARKS=marks walcrash wal check d"),
           [](const std::string& directory, const wal::Request& request) {
             const std::optional<std::string> broken = wal::check_directory(directory, request);
             print(printable(broken.value_or("segments, renames and two-phase: all hold")) + "\n");
             return broken ? 1 : 0;
           });
}

}  // namespace walcrash::cli
