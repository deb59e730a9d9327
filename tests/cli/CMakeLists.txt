walcrash_tests(cli walcrash_report)
add_dependencies(test_cli walcrash)

# LeakSanitizer cannot run under ptrace.
pkg_check_modules(uring REQUIRED IMPORTED_TARGET liburing)
add_executable(requests program/requests.cpp)
target_compile_options(requests PRIVATE -fno-sanitize=all)
target_link_options(requests PRIVATE -fno-sanitize=all)
target_link_libraries(requests PRIVATE PkgConfig::uring Threads::Threads)
add_dependencies(test_cli requests)
