foreach(subject general info inspect run selftest)
  lighter_script_test(cli.${subject} test_${subject}.py)
endforeach()

add_subdirectory(compile)
