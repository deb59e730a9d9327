#include "walcrash/cli/verbs.h"

namespace walcrash::cli {

Verb program() {
  Verb program{
      .name = "walcrash",
      .summary =
          "Proves that a run keeps its promises after a power failure at any moment, or\n"
          "shows the smallest crash that breaks one.\n"
          "Exit codes: 0 proved or covered, 1 violation, 2 error, 3 bounded.",
      .example = "walcrash run --dir d --observe 'cat f' -- sh -c 'echo new > d/t && mv d/t d/f'",
  };
  std::vector<Verb>& verbs = program.verbs;

  // Programs and their traces.
  verbs.push_back(run_verb());
  verbs.push_back(record_verb());
  verbs.push_back(check_verb());
  verbs.push_back(show_verb());
  verbs.push_back(replay_verb());
  verbs.push_back(mutate_verb());
  verbs.push_back(merge_verb());
  verbs.push_back(import_verb());

  // Suites.
  verbs.push_back(suite_verb());
  verbs.push_back(postgres_verb());
  verbs.push_back(vet_verb());

  // The built-in log.
  verbs.push_back(verify_verb());
  verbs.push_back(wal_verb());
  verbs.push_back(bench_verb());

  // Models.
  verbs.push_back(models_verb());
  verbs.push_back(litmus_verb());
  verbs.push_back(conform_verb());

  return program;
}

}  // namespace walcrash::cli
