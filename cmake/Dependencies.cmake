if(WALCRASH_STATIC)
  set(Boost_USE_STATIC_LIBS ON)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  add_compile_definitions(WALCRASH_STATIC)
endif()

find_package(Threads REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS filesystem)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(fuse3 REQUIRED IMPORTED_TARGET fuse3)

# Not through pkg-config, which would also ask for the files of each library behind them.
find_library(DW dw REQUIRED)
find_library(ELF elf REQUIRED)
set(elfutils ${DW} ${ELF})

if(WALCRASH_STATIC)
  list(APPEND elfutils PkgConfig::zstd z bz2 lzma)
  # Distributions have no archives of these. The first two work from their headers alone.
  foreach(library fmt::fmt tomlplusplus::tomlplusplus PkgConfig::isal)
    add_library(${library} INTERFACE IMPORTED)
  endforeach()
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
else()
  find_package(fmt REQUIRED)
  find_package(tomlplusplus REQUIRED)
  pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
endif()
