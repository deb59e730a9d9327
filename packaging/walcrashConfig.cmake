# find_package(walcrash) gives the static library walcrash::walcrash.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(Boost CONFIG COMPONENTS filesystem)
find_dependency(fmt)
find_dependency(nlohmann_json)
find_dependency(tomlplusplus)
find_dependency(PkgConfig)
pkg_check_modules(xxhash REQUIRED QUIET IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED QUIET IMPORTED_TARGET libzstd)

include(${CMAKE_CURRENT_LIST_DIR}/walcrashTargets.cmake)
