#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/trace_files.h"

namespace walcrash::cli {

void add_show(Verb& program) {
  Verb& verb =
      program.add_verb("show", "List the calls of a trace, by the numbers that findings use",
                       "walcrash show replace.trace");
  const auto& path = verb.argument("TRACE", "A file from `walcrash record`");
  verb.run = [&] {
    report::list_calls(*scenario::load_trace(path), print);
    return 0;
  };
}

}  // namespace walcrash::cli
