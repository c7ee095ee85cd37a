# Tests the `lighter` tool. Each command has a script or a folder here, and test_general.py covers
# main.c and src/cli/common.
foreach(subject general info inspect loading run selftest)
  lighter_script_test(cli.${subject} test_${subject}.py)
endforeach()
if(NOT LIGHTER_SANITIZE) # sanitizers need /proc themselves
  lighter_script_test(cli.without-proc test_without_proc.py)
endif()

add_subdirectory(compile)
