# Tests the manual: its links, and the examples on each page. The examples are written for a build
# without sanitizers.
if(LIGHTER_SANITIZE)
  return()
endif()

lighter_script_test(docs.links test_links.py)

file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  file(STRINGS "${page}" fences REGEX "^ *```(sh|bash|shell|c)( |$)")
  list(FILTER fences EXCLUDE REGEX " untested$")
  if(fences)
    get_filename_component(name "${page}" NAME_WE)
    lighter_script_test(docs.${name} test_page.py ENV "TEST_PAGE=${page}")
  endif()
endforeach()
