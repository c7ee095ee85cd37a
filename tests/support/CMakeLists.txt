# The test of how skipped cases are counted. The other files here are headers and modules for tests.
lighter_test_program(sample_suite SOURCES samples/suite.c)
lighter_script_test(support.skips test_skips.py
  ENV TEST_SUITE=$<TARGET_FILE:sample_suite> "TEST_CMAKE=${CMAKE_COMMAND}")
