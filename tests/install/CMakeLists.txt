# Tests installing, packaging and FetchContent. Users install no instrumented build, so none is tested.
if(NOT LIGHTER_SANITIZE AND NOT LIGHTER_COVERAGE)
  lighter_script_test(install.packages test_packages.py)
  lighter_script_test(install.fetch-content test_fetch_content.py)
endif()
