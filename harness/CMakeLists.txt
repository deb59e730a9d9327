# One target per folder; USES gives the only arrows that compile.

walcrash_module(base PUBLIC fmt::fmt Threads::Threads
                PRIVATE Boost::filesystem PkgConfig::xxhash tomlplusplus::tomlplusplus)
target_compile_definitions(walcrash_base PRIVATE WALCRASH_VERSION="${PROJECT_VERSION}")

walcrash_module(trace USES base PRIVATE Boost::filesystem PkgConfig::zstd PkgConfig::xxhash)

walcrash_module(result USES base)

walcrash_module(model USES base PRIVATE Boost::filesystem)
walcrash_embed(model model_files models/*.toml)

walcrash_module(tracer USES trace PRIVATE Boost::filesystem)

walcrash_module(record USES tracer PRIVATE Boost::filesystem ${elfutils})

walcrash_module(import USES tracer PRIVATE Boost::filesystem)

walcrash_module(sim USES trace model PRIVATE Boost::filesystem)

walcrash_module(search USES sim result)

walcrash_module(findings USES search)

walcrash_module(audit USES findings)

walcrash_module(explore USES findings)

walcrash_module(check USES search record PRIVATE Boost::filesystem)

walcrash_module(wal USES explore PRIVATE Boost::headers PkgConfig::isal)
walcrash_embed(wal corpus_files corpora/wal/matrix.txt)

walcrash_module(scenario USES check conform PRIVATE Boost::filesystem)

walcrash_module(vet USES scenario PRIVATE Boost::filesystem)

walcrash_module(postgres USES scenario PRIVATE Boost::filesystem)
walcrash_embed(postgres postgres_scripts harness/postgres/scripts/* harness/postgres/oracle/*.sql)
walcrash_embed(postgres scenario_files harness/postgres/scenarios/*.sql)
walcrash_embed(postgres fuzz_step_files harness/postgres/fuzz/steps.txt)
walcrash_embed(postgres known_fault_files harness/postgres/known/*.toml)

walcrash_module(litmus USES sim PRIVATE Boost::filesystem)
walcrash_embed(litmus litmus_files corpora/litmus/*.litmus)

walcrash_module(conform USES litmus explore record PRIVATE Boost::filesystem PkgConfig::fuse3)

walcrash_module(report USES result WITHOUT verbs PUBLIC nlohmann_json::nlohmann_json PRIVATE Boost::headers)
walcrash_embed(report page_files harness/report/page/*)

# Apart from `report`, which is in the library, since it knows the types of every verb.
walcrash_module(report/verbs USES report audit vet wal conform)

walcrash_module(cli USES report_verbs postgres import PUBLIC CLI11::CLI11 PRIVATE Boost::filesystem)
# No time is spent in it, and CLI11 compiles far sooner so.
target_compile_options(walcrash_cli PUBLIC -O0)

add_executable(walcrash cli/main.cpp)
target_link_libraries(walcrash PRIVATE walcrash_cli)
