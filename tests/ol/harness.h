/* The harness of the Offload API's tests. Each test has a process of its own, so it finds nothing
 * started and no setting read, and any thread, child or exit handler may assert. */
#pragma once
#include "doubles/cuda/control.h"
#include "doubles/kfd/control.h"
#include "offload/OffloadExt.h"
#include "support/test.h"

#include <stdatomic.h>
#include <stdlib.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* ---- Defining tests ---- */

/* Runs between begin() and olShutDown. */
#define TEST(name) DEFINE_TEST(name, true)
/* Runs before any call of the API. */
#define COLD_TEST(name) DEFINE_TEST(name, false)

struct test {
  const char *name;
  void (*body)(void);
  bool is_begun;
  struct test *next;
};
void add_test(struct test *test);

#define DEFINE_TEST(name, is_begun)                           \
  static void name(void);                                     \
  __attribute__((constructor)) static void add_##name(void) { \
    static struct test test = {#name, name, is_begun, NULL};  \
    add_test(&test);                                          \
  }                                                           \
  static void name(void)

_Noreturn void skip_because(const char *reason);

/* `cause` is a part of the error's text. */
#define OK(call) expect(call, OL_ERRC_SUCCESS, "", __FILE__, __LINE__)
#define FAILS(code, cause, call) expect(call, OL_ERRC_##code, cause, __FILE__, __LINE__)
void expect(ol_result_t result, ol_errc_t code, const char *cause, const char *file, int line);

/* Reads a property into a variable. */
#define GET(query, subject, property, variable) \
  OK(query(subject, property, sizeof(__typeof__(variable)), (void *)&(variable)))

/* ---- The device under test ---- */

/* The CUDA simulator replaces libcuda, and the AMD simulator replaces the kernel driver under AMD's
 * own runtime. ON_ANY_GPU is for `lighter selftest`, which takes any GPU, real or simulated, and so
 * does not use the simulators' controls. */
extern enum backend { ON_CPU, ON_CUDA_SIMULATOR, ON_AMD_SIMULATOR, ON_ANY_GPU } backend;
extern cuda_double driver;   /* set by begin() on the CUDA simulator */
extern kfd_double simulator; /* set by begin() on the AMD simulator */

struct family {
  const char *name, *first_label, *platform, *vendor;
};
extern const struct family cpu_family, cuda_family, hsa_family, *family;

extern ol_device_handle_t device, host;
extern ol_queue_handle_t queue;
extern ol_program_handle_t program;

/* Calls olInit, sets the variables above, and checks that the device is the backend's. */
void begin(void);

struct image {
  unsigned char *bytes;
  size_t size;
};

/* Makes another device the one under test, with a new queue and a program from `image`. */
void use(const char *label, struct image image);

/* Reads the build's ol.SUFFIX, which is never freed. Skips the test if the file is absent. */
struct image read_image(const char *suffix);
struct image read_image_at(const char *path);

/* Returns the image for the device under test. For AMD that is the file that TEST_IMAGE names,
 * since it has to be built for the exact GPU. */
struct image own_image(void);

/* ---- Shorthand, which asserts success ---- */

/* Labels with spaces between them. Pass one, zeroed, to an iterator along with add_label. */
struct labels {
  char text[256];
};
bool add_label(ol_device_handle_t listed, void *labels);
ol_device_handle_t find_device(const char *label); /* null if there is none */
ol_platform_handle_t find_platform(const char *name);

ol_queue_handle_t new_queue(void);
ol_event_handle_t new_event(ol_queue_handle_t on);
ol_program_handle_t new_program(void);
ol_symbol_handle_t kernel(const char *name);
ol_symbol_handle_t variable(ol_program_handle_t in, const char *name);
void *address_of(ol_symbol_handle_t symbol);
bool is_empty(ol_queue_handle_t which);
bool is_complete(ol_event_handle_t event);

/* The memory is zeroed. */
void *allocate(ol_alloc_type_t type, size_t size);
void upload(void *to, const void *from, size_t size);
void download(void *to, const void *from, size_t size);
uint32_t read_cell(const uint32_t *cell);

/* Returns bytes, from malloc, that depend on their position and on the seed. */
unsigned char *noise(size_t size, unsigned seed);

extern const ol_kernel_launch_size_args_t one_item;
struct append_arguments {
  uint32_t *cell;
  uint32_t digit;
};
ol_result_t append(ol_queue_handle_t on, uint32_t *cell, uint32_t digit);

/* Allocates, launches with and without the queue, and checks the result. */
void check_device_works(void);

/* A host function that adds one to an atomic_int. */
void count(void *counter);

/* Keeps later work on the queue from starting, until unblock_queue. One queue at a time. */
void block_queue(ol_queue_handle_t which);
void unblock_queue(void);

/* Runs `body` on several threads at once, giving each its number. */
enum { THREADS = 6 };
void on_threads(void (*body)(unsigned thread));

/* Runs `body` in a forked child, which must succeed, and skips its exit handlers. */
void in_child(void (*body)(void));

/* Registers an exit handler as if the driver's library had, so that it runs once Lighter has let
 * the driver shut down. `function` is any that the library exports. Call this before begin(). */
void at_driver_exit(const char *library, const char *function, void (*handler)(void *unused));

/* Collects standard error between the calls. The text lasts until the next capture. */
void capture_stderr(void);
const char *captured_stderr(void);

/* How many entries a folder such as /proc/self/task has. */
size_t count_entries(const char *folder);
