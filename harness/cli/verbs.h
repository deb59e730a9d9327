// The verbs, each from the file of its name.
#pragma once

#include "walcrash/cli/options.h"
#include "walcrash/cli/outputs.h"

namespace walcrash::cli {

// The whole program, with all the verbs below.
std::unique_ptr<Verb> make_program();

void add_run(Verb& program);
void add_record(Verb& program);
void add_check(Verb& program);
void add_audit(Verb& program);
void add_show(Verb& program);
void add_replay(Verb& program);
void add_mutate(Verb& program);
void add_merge(Verb& program);
void add_import(Verb& program);
void add_suite(Verb& program);
void add_postgres(Verb& program);
void add_vet(Verb& program);
void add_verify(Verb& program);
void add_wal(Verb& program);
void add_bench(Verb& program);
void add_models(Verb& program);
void add_litmus(Verb& program);
void add_conform(Verb& program);
void add_confirm(Verb& program);

}  // namespace walcrash::cli
