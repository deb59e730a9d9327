# The brute force and the properties that the tests and the fuzzer share.
file(GLOB sources CONFIGURE_DEPENDS oracle/*.cpp)
add_library(walcrash_oracle STATIC ${sources})
target_include_directories(walcrash_oracle PUBLIC .)
target_link_libraries(walcrash_oracle PUBLIC walcrash_explore)

# Built beside libFuzzer's entry too, so that the linter sees it.
add_library(replay_entry OBJECT replay.cpp)
target_link_libraries(replay_entry PUBLIC walcrash_base)

if(WALCRASH_FUZZ)
  add_library(fuzz_entry OBJECT libfuzzer.cpp)
  target_link_libraries(fuzz_entry PUBLIC walcrash_base)
  target_link_options(fuzz_entry INTERFACE -fsanitize=fuzzer)
  # The product's coverage guides the fuzzer, not the oracle's.
  foreach(module base trace import model sim search findings explore wal scenario litmus)
    target_compile_options(walcrash_${module} PRIVATE -fsanitize=fuzzer-no-link
                                                      -fno-sanitize-coverage=trace-cmp,stack-depth)
  endforeach()
  # No target spends its time in these, and they compile far sooner so.
  foreach(module tracer record check vet postgres conform report report_verbs result)
    target_compile_options(walcrash_${module} PRIVATE -O0)
  endforeach()
  # For the summary's line coverage. Counts are written only where LLVM_PROFILE_FILE says.
  foreach(module sim search findings explore wal)
    target_compile_options(walcrash_${module} PRIVATE -fprofile-instr-generate=/dev/null
                                                      -fcoverage-mapping)
    target_link_options(walcrash_${module} INTERFACE -fprofile-instr-generate)
  endforeach()
else()
  add_library(fuzz_entry ALIAS replay_entry)
endif()

# fuzz_target(NAME module...): the program fuzz_NAME, and a test that replays corpora/fuzz/NAME.
function(fuzz_target name)
  list(TRANSFORM ARGN PREPEND walcrash_)
  add_executable(fuzz_${name} targets/${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_entry Boost::filesystem ${ARGN})
  target_include_directories(fuzz_${name} PRIVATE .)
  set(corpus ${PROJECT_SOURCE_DIR}/corpora/fuzz/${name})
  file(GLOB inputs CONFIGURE_DEPENDS LIST_DIRECTORIES false ${corpus}/*)
  add_test(NAME "fuzz: the seeds and past findings of ${name} pass" COMMAND fuzz_${name} ${inputs})
endfunction()

fuzz_target(search oracle)
fuzz_target(trace oracle)
fuzz_target(model oracle)
fuzz_target(strace import)
fuzz_target(litmus litmus)
fuzz_target(suite scenario)
fuzz_target(recovery wal)
fuzz_target(strategies wal report)
