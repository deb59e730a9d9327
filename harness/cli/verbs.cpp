#include "walcrash/cli/verbs.h"

#include <fmt/format.h>

#include "walcrash/base/version.h"

namespace walcrash::cli {

std::unique_ptr<Verb> make_program() {
  auto program = std::make_unique<Verb>(
      "walcrash",
      "Proves that a run keeps its promises after a power failure at any moment, or\n"
      "shows the smallest crash that breaks one.\n"
      "Exit codes: 0 proved or covered, 1 violation, 2 error, 3 bounded.",
      "walcrash run --dir d --observe 'cat f' -- sh -c 'echo new > d/t && mv d/t d/f'");
  program->set_version_flag("--version", fmt::format("walcrash {}", version()),
                            "Print the version");
  for (const auto add :
       {add_run, add_record, add_check, add_audit, add_show, add_replay, add_mutate, add_merge,
        add_import, add_suite, add_postgres, add_vet, add_verify, add_wal, add_bench, add_models,
        add_litmus, add_conform, add_confirm})
    add(*program);
  return program;
}

}  // namespace walcrash::cli
