#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/trace_files.h"

namespace walcrash::cli {

void add_replay(Verb& program) {
  Verb& verb = program.add_verb(
      "replay", "Write a finding's crash state into a directory, to debug in",
      "walcrash replay replace.trace --state STATE crashed    # as a finding prints it");
  const auto& trace = verb.argument("TRACE", "The trace that the finding is of");
  const auto& directory =
      verb.argument("DIR", "A new or empty directory; the marks go to DIR.marks");
  auto& model = verb.keep<std::string>("linux");
  auto& state = verb.keep<std::string>();
  verb.option("--model", "MODEL", "The finding's model (default: linux)", model);
  verb.option("--state", "STATE", "The finding's state", state)->required();
  verb.run = [&] {
    print(report::replay_text(
        scenario::replay(scenario::load_trace(trace), model::load(model), state, directory)));
    return 0;
  };
}

}  // namespace walcrash::cli
