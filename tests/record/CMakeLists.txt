pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
walcrash_tests(record walcrash_record PkgConfig::seccomp)

# Static, like some programs that must be recorded. LeakSanitizer cannot run under ptrace.
file(GLOB sources CONFIGURE_DEPENDS program/*.cpp)
add_executable(calls ${sources})
target_compile_options(calls PRIVATE -g -O1 -fno-sanitize=all)
target_link_options(calls PRIVATE -static -fno-sanitize=all)
# A libstdc++ that was built for an older C library refers to these only weakly.
foreach(symbol __pthread_key_create pthread_create pthread_join pthread_detach)
  target_link_options(calls PRIVATE LINKER:--undefined=${symbol})
endforeach()
target_link_libraries(calls PRIVATE Threads::Threads)
add_dependencies(test_record calls)
target_compile_definitions(test_record PRIVATE CALLS="$<TARGET_FILE:calls>")
set_target_properties(calls PROPERTIES UNITY_BUILD OFF)
