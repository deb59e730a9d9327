# One test for each page of the manual that has commands, and one for the demo.
if(WALCRASH_SANITIZE)
  return()
endif()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(tests "")
foreach(page IN LISTS pages)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(STRINGS ${page} blocks REGEX "^```sh$")
  if(blocks)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${page})
    add_test(NAME "docs: ${name}" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_page.sh ${page})
    list(APPEND tests "docs: ${name}")
  endif()
endforeach()
add_test(NAME "docs: the demo" COMMAND ${PROJECT_SOURCE_DIR}/examples/demo.sh)

set_tests_properties(
  ${tests} "docs: the demo"
  PROPERTIES TIMEOUT 900 SKIP_REGULAR_EXPRESSION "SKIPPED:"
             ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
