# The library behind find_package(walcrash): harness/walcrash.h, and the modules that it uses.

set(harness ${PROJECT_SOURCE_DIR}/harness)

add_library(walcrash_api STATIC)
foreach(module base trace result model sim search findings explore report)
  target_sources(walcrash_api PRIVATE $<TARGET_OBJECTS:walcrash_${module}>)
  target_include_directories(walcrash_api
                             INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include/${module}>)
endforeach()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/base/walcrash)
file(CREATE_LINK ${harness}/walcrash.h ${PROJECT_BINARY_DIR}/include/base/walcrash/walcrash.h SYMBOLIC)
set_target_properties(walcrash_api PROPERTIES OUTPUT_NAME walcrash EXPORT_NAME walcrash
                                              LINKER_LANGUAGE CXX)
target_compile_features(walcrash_api PUBLIC cxx_std_20)
# walcrashConfig.cmake finds the same.
target_link_libraries(walcrash_api PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
                      PRIVATE Boost::filesystem tomlplusplus::tomlplusplus PkgConfig::xxhash
                              PkgConfig::zstd)

# Installs walcrash.h and the headers that it reaches, and no others.
set(waiting walcrash.h)
set(installed "")
while(waiting)
  list(POP_FRONT waiting header)
  list(APPEND installed ${header})
  get_filename_component(folder ${header} DIRECTORY)
  install(FILES ${harness}/${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/walcrash/${folder})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${harness}/${header})
  file(STRINGS ${harness}/${header} includes REGEX "^#include \"walcrash/")
  list(TRANSFORM includes REPLACE "^#include \"walcrash/([^\"]*)\".*" "\\1")
  list(APPEND waiting ${includes})
  list(REMOVE_ITEM waiting ${installed})
endwhile()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(walcrashConfigVersion.cmake COMPATIBILITY SameMajorVersion)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/walcrash)
install(TARGETS walcrash_api EXPORT walcrashTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT walcrashTargets NAMESPACE walcrash:: DESTINATION ${package_folder})
install(FILES walcrashConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/walcrashConfigVersion.cmake
        DESTINATION ${package_folder})
