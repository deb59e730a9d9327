# walcrash_module(NAME [USES module...] [WITHOUT folder] [PUBLIC library...] [PRIVATE library...])
#
# Makes the library walcrash_NAME from harness/NAME. Its headers are included as
# "walcrash/NAME/x.h", through an include directory that holds that module alone: a module that is
# not under USES, directly or not, cannot be included. A sub-folder that WITHOUT leaves out can be
# a module of its own: a/b makes walcrash_a_b.
function(walcrash_module folder)
  string(REPLACE / _ name ${folder})
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "WITHOUT" "USES;PUBLIC;PRIVATE")
  set(source ${PROJECT_SOURCE_DIR}/harness/${folder})
  set(include ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${include}/walcrash)
  if(name STREQUAL folder)
    file(CREATE_LINK ${source} ${include}/walcrash/${name} SYMBOLIC)
  endif()

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${source}/*.cpp ${source}/*.h)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(arg_WITHOUT)
    list(FILTER sources EXCLUDE REGEX "/harness/${folder}/${arg_WITHOUT}/")
  endif()
  add_library(walcrash_${name} STATIC ${sources})
  set_target_properties(walcrash_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(walcrash_${name} PUBLIC $<BUILD_INTERFACE:${include}>)
  list(TRANSFORM arg_USES PREPEND walcrash_)
  target_link_libraries(walcrash_${name} PUBLIC ${arg_USES} ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# walcrash_embed(MODULE FUNCTION GLOB...)
#
# Builds the matching files into the module, which declares
# `std::span<const EmbeddedFile> walcrash::MODULE::FUNCTION()`.
function(walcrash_embed module function)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(output ${PROJECT_BINARY_DIR}/generated/${module}_${function}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DMODULE=${module} -DFUNCTION=${function} "-DFILES=${files}"
            -DOUTPUT=${output} -P ${script}
    DEPENDS ${files} ${script}
    VERBATIM)
  target_sources(walcrash_${module} PRIVATE ${output})
endfunction()
