# What `cmake --install` and CPack deliver.

if(WALCRASH_STATIC)
  target_sources(walcrash PRIVATE static_runtime.cpp)
  target_link_options(walcrash PRIVATE -static -Wl,--wrap=dlopen)
else()
  include(Library.cmake)
endif()

install(TARGETS walcrash)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC
        USE_SOURCE_PERMISSIONS)

# The manual page and the completion come from the verbs' own declarations.
add_executable(walcrash_describe describe.cpp)
target_link_libraries(walcrash_describe PRIVATE walcrash_cli)
configure_file(walcrash.1.in manual.in @ONLY)
add_custom_command(
  OUTPUT walcrash.1 walcrash.bash
  COMMAND walcrash_describe manual manual.in walcrash.1
  COMMAND walcrash_describe completion ${CMAKE_CURRENT_SOURCE_DIR}/completion.bash walcrash.bash
  DEPENDS walcrash_describe ${CMAKE_CURRENT_BINARY_DIR}/manual.in completion.bash
  VERBATIM)
add_custom_target(manual ALL DEPENDS walcrash.1 walcrash.bash)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/walcrash.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/walcrash.bash RENAME walcrash
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(CPACK_GENERATOR DEB)
if(WALCRASH_STATIC)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME walcrash-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
endif()
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The walcrash project")
set(CPACK_PACKAGE_DESCRIPTION
    "Records a program, and checks every state that a power failure could leave on disk.
It answers with a proof, or with the smallest crash that breaks a promise.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For `walcrash postgres`, and for find_package(walcrash).
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "postgresql, pkgconf, libboost-filesystem-dev, libfmt-dev, \
libtomlplusplus-dev, libxxhash-dev, libzstd-dev, nlohmann-json3-dev")
# For `walcrash conform`.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "fuse3, e2fsprogs, xfsprogs, btrfs-progs")
include(CPack)
