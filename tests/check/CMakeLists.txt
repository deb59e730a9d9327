walcrash_tests(check walcrash_check walcrash_explore)

# A checker that makes exactly the calls that a test asks for.
add_executable(check_probe probe/main.cpp probe/reads.cpp probe/dump.cpp probe/random.cpp)
target_link_libraries(check_probe PRIVATE fmt::fmt Threads::Threads)
# LeakSanitizer cannot work under a tracer.
target_compile_options(check_probe PRIVATE -fno-sanitize=all)
target_link_options(check_probe PRIVATE -fno-sanitize=all)
add_dependencies(test_check check_probe)
target_compile_definitions(test_check PRIVATE PROBE="$<TARGET_FILE:check_probe>")
