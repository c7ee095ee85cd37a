/* Tests OFFLOAD_TRACE and the log callback. */
#include "ol/harness.h"

#include <stdio.h>

COLD_TEST(a_trace_shows_arguments_results_and_locations) {
  setenv("OFFLOAD_TRACE", "1", 1);
  ol_code_location_t here = {"caller", "caller.c", 12, 3}, nowhere = {0};
  size_t size;
  capture_stderr();
  begin();
  OK(olGetDeviceInfoSizeWithCodeLoc(host, OL_DEVICE_INFO_UID, &size, &here));
  OK(olLaunchKernel(NULL, device, kernel("idle"), NULL, 0, &one_item));
  OK(olIsValidBinary(device, "", 0, &(bool){true}));
  OK(olxGetNativeStream(queue, &(void *){0}));
  FAILS(INVALID_NULL_HANDLE, "", olSyncQueueWithCodeLoc(NULL, &nowhere));
  OK(olShutDownWithCodeLoc(&here));
  const char *trace = captured_stderr();
  assert_contains(trace, "---> olInit() -> OL_SUCCESS\n");
  assert_contains(trace, "---> olGetDeviceInfoSize(Device=host, PropName=OL_DEVICE_INFO_UID, "
                         "PropSizeRet=&5) -> OL_SUCCESS in caller at caller.c:12:3\n");
  assert_contains(trace, "Name=\"idle\", Kind=OL_SYMBOL_KIND_KERNEL, Symbol=&0x");
  assert_contains(trace, "LaunchSizeArgs={1, {1, 1, 1}, {1, 1, 1}, 0}) -> OL_SUCCESS\n");
  assert_contains(trace, "Valid=&false");
  assert_contains(trace, "---> olxGetNativeStream(Queue=0x");
  assert_contains(trace, "---> olSyncQueue(Queue=NULL) -> OL_ERRC_INVALID_NULL_HANDLE "
                         "(olSyncQueue: Queue is null) in ? at ?:0:0\n");
  assert_contains(trace, "---> olShutDown() -> OL_SUCCESS in caller at caller.c:12:3\n");
}

static void trace_calls(unsigned thread) {
  for (int i = 0; i < 50; i++)
    FAILS(UNINITIALIZED, "", olGetQueueInfoSize(NULL, thread % 2, NULL));
}

COLD_TEST(the_lines_of_threads_do_not_mix) {
  setenv("OFFLOAD_TRACE", "on", 1);
  capture_stderr();
  on_threads(trace_calls);
  int lines = 0, length = 0;
  for (const char *line = captured_stderr(); *line; line += length + 1, lines++) {
    length = 0;
    assert_int_equal(
        sscanf(line, "---> olGetQueueInfoSize(%*[^)]) -> %*[A-Z_] (%*[^)])%n", &length), 0);
    assert_int_equal(line[length], '\n');
  }
  assert_int_equal(lines, 50 * THREADS);
}

COLD_TEST(nothing_is_printed_unasked) {
  capture_stderr();
  begin();
  check_device_works();
  FAILS(INVALID_NULL_HANDLE, "", olSyncQueue(NULL));
  OK(olShutDown());
  assert_string_equal(captured_stderr(), "");
}

enum { LOG_SIZE = 4096 };

static void keep_message(olx_log_level_t level, const char *message, void *log) {
  size_t used = strlen(log);
  snprintf((char *)log + used, LOG_SIZE - used, "%d %s\n", level, message);
}

COLD_TEST(a_callback_takes_the_messages_until_it_is_removed) {
  static char log[LOG_SIZE];
  setenv("LIGHTER_LOG", "info", 1);
  setenv("LIGHTER_DEVICES", "barge", 1);
  capture_stderr();
  OK(olxSetLogCallback(keep_message, log));
  begin();
  assert_string_equal(captured_stderr(), "");
  assert_contains(log, "2 ignoring LIGHTER_DEVICES");
  assert_contains(log, "3 opened ");

  OK(olxSetLogCallback(NULL, NULL));
  capture_stderr();
  new_program();
  assert_contains(captured_stderr(), "lighter: loaded the ");
  OK(olShutDown());
}
