/* Gives a test program one device and one image, through the Offload API. */
#pragma once
#include <offload/OffloadExt.h>

#include "support/test.h"

#define OK(call)                       \
  do {                                 \
    ol_result_t error_ = (call);       \
    if (error_)                        \
      fail_msg("%s", error_->Details); \
  } while (0)

extern ol_device_handle_t device;
extern ol_program_handle_t program;

/* Reads the image, and finds a device for it. Returns false after printing why there is none. */
bool choose_device(const char *image_path);

/* Loads another copy of the image on the device. */
ol_program_handle_t load_program(void);

/* cmocka calls these around each test, to load a fresh `program` and to free what was allocated. */
int set_up(void **state);
int tear_down(void **state);
#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

/* Returns zeroed memory that the host and the device can both reach. It lasts until the test ends.
 */
void *allocate(size_t size);

ol_symbol_handle_t kernel(const char *name);

struct shape {
  ol_dimensions_t groups, items;
  size_t group_memory;
};

static inline struct shape line(uint32_t groups, uint32_t items) {
  return (struct shape){{groups, 1, 1}, {items, 1, 1}, 0};
}

/* Launches and waits. Any thread may call. */
ol_result_t try_launch(ol_symbol_handle_t code, struct shape shape, const void *arguments,
                       size_t size);

#define LAUNCH(name, shape, arguments) \
  OK(try_launch(kernel(name), shape, (const void *)&(arguments), sizeof(__typeof__(arguments))))
