/* Scenarios that offload while the process exits. */
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

#include "subject.h"

static const char *chosen_hook, *chosen_work;
static int counter = 1, *buffer;

static void add_to_counter(void) {
#pragma omp target map(counter)
  counter += 10;
}

static void work(void) {
  if (is_word(chosen_work, "fetch")) {
#pragma omp target exit data map(from : counter)
    printf("counter %d\n", counter);
  } else if (is_word(chosen_work, "release")) {
#pragma omp target exit data map(delete : counter)
    omp_target_free(buffer, 0);
    puts("released");
  } else if (is_word(chosen_work, "copy")) {
    int value = 0;
    int failed = omp_target_memcpy(&value, buffer, sizeof value, 0, 0, omp_get_initial_device(), 0);
    printf("%s %d\n", failed ? "failed" : "copied", value);
  } else if (is_word(chosen_work, "fetch_then_region")) {
#pragma omp target exit data map(from : counter)
    add_to_counter();
    printf("counter %d\n", counter);
  } else {
    puts(place_of_region(0));
  }
}

void reach_hook(const char *hook) {
  if (is_word(chosen_hook, hook))
    work();
}

static void early_handler(void) { reach_hook("early_handler"); }
static void late_handler(void) { reach_hook("late_handler"); }

static void last_handler(int status, void *unused) {
  (void)status, (void)unused;
  reach_hook("last_handler");
}

/* An exit handler that a destructor registers runs after all destructors, libomp's included. */
__attribute__((destructor)) static void destructor(void) {
  reach_hook("destructor");
  if (is_word(chosen_hook, "last_handler"))
    CHECK(!on_exit(last_handler, NULL));
}

/* The arguments are an exit hook and the work to do in it. With a third argument, that work is the
 * program's first use of a device. */
SCENARIO(at_exit) {
  chosen_hook = arguments[0];
  chosen_work = arguments[1];
  CHECK(!atexit(early_handler));
  if (arguments[2])
    return;
#pragma omp target enter data map(to : counter)
  add_to_counter();
  CHECK(counter == 1);
  buffer = omp_target_alloc(sizeof *buffer, 0);
  CHECK(!omp_target_memcpy(buffer, &(int){7}, sizeof *buffer, 0, 0, 0, omp_get_initial_device()));
  CHECK(!atexit(late_handler));
}

/* With an argument, the regions' data is already on the device, so they cannot fall back to the
 * host. */
SCENARIO(leave_regions_running) {
  enum { REGIONS = 64, LENGTH = 256 };
  static int rows[REGIONS][LENGTH];
  puts(place_of_region(0));
#pragma omp target enter data map(to : rows) if (*arguments)
  for (int i = 0; i < REGIONS; i++) {
    int *row = rows[i];
#pragma omp target nowait map(row[0 : LENGTH])
    for (int j = 1; j < LENGTH; j++)
      row[j] = 3 * (row[j - 1] % 1000) + 1;
  }
}

static int links;

static void print_links(void) { printf("%d links\n", links); }

/* Starts a chain of dependent regions. The first task delays the others until well after this
 * function has returned. */
static void start_chain(void) {
#pragma omp target nowait depend(inout : links) if (false)
  {
#if !defined __NVPTX__ && !defined __AMDGPU__
    usleep(50000);
#endif
  }
  for (int i = 0; i < 8; i++) {
#pragma omp target nowait depend(inout : links) map(links)
    links += !omp_is_initial_device();
  }
}

static void *start_chain_and_exit(void *unused) {
  (void)unused;
  puts(place_of_region(0));
  start_chain();
  exit(0);
}

/* The argument says where the chain starts. In main, it is the program's first use of a device. */
SCENARIO(leave_chain_running) {
  CHECK(!atexit(print_links));
  if (is_word(*arguments, "main")) {
    start_chain();
    return;
  }
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, start_chain_and_exit, NULL));
  pthread_join(thread, NULL);
}

static bool prints_links_last;

__attribute__((destructor)) static void print_links_last(void) {
  if (prints_links_last)
    print_links();
}

SCENARIO(defer_in_handler) {
  prints_links_last = true;
  CHECK(!atexit(start_chain));
  puts(place_of_region(0));
}

static atomic_int rounds;
static atomic_bool should_stop;
static void (*final_handler)(void);

static void run_final_handler(int status, void *unused) {
  (void)status, (void)unused;
  final_handler();
}

__attribute__((destructor)) static void register_final_handler(void) {
  if (final_handler)
    CHECK(!on_exit(run_final_handler, NULL));
}

static void say_goodbye(void) {
  char mark[64];
  snprintf(mark, sizeof mark, "/dev/shm/__KMP_REGISTERED_LIB_%d_%d", getpid(), (int)getuid());
  puts(access(mark, F_OK) ? "goodbye" : "libomp's file is left behind");
}

SCENARIO(exit_in_deferred_region) {
  final_handler = say_goodbye;
#pragma omp target nowait
  {
#if !defined __NVPTX__ && !defined __AMDGPU__
    exit(omp_is_initial_device() ? SUBJECT_FAILED : 42);
#endif
  }
#pragma omp taskwait
  puts("survived");
}

/* The data stays on the device, so that the regions cannot fall back to the host. */
static void *keep_offloading(void *kind) {
  static int row[64];
  bool is_seldom = is_word(kind, "seldom"); /* such a thread only ever defers constructs */
  if (!is_seldom) {
#pragma omp target enter data map(to : row)
  }
  for (; !should_stop; rounds++) {
    if (is_word(kind, "plain")) {
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(2) map(row)
      for (int i = 0; i < 64; i++)
        row[i]++;
    } else {
#pragma omp target nowait map(row)
      row[0]++;
#pragma omp taskwait
      usleep(is_seldom ? 50000 : 0);
    }
  }
  return NULL;
}

static void await_rounds(void) {
  while (rounds < 3)
    usleep(1000);
}

/* Gives the other thread time to call into whatever has been shut down. */
static void sleep_then_say_goodbye(void) {
  usleep(200000);
  say_goodbye();
}

/* Exits while another thread offloads. The argument is "plain", "deferred" or "seldom" for a thread
 * that the program starts, or "team" for one of libomp's. */
SCENARIO(exit_beside_another_thread) {
  final_handler = sleep_then_say_goodbye;
  if (is_word(*arguments, "team")) {
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
      await_rounds();
      exit(42);
    } else {
      keep_offloading(*arguments);
    }
  }
  pthread_t thread;
  CHECK(!pthread_create(&thread, NULL, keep_offloading, *arguments));
  await_rounds();
  usleep(is_word(*arguments, "seldom") ? 10000 : 0);
  exit(42);
}

static pthread_t worker;

static void join_worker(void) {
  usleep(200000);
  should_stop = true;
  CHECK(!pthread_join(worker, NULL));
}

SCENARIO(join_in_early_handler) {
  CHECK(!atexit(join_worker));
  CHECK(!pthread_create(&worker, NULL, keep_offloading, "plain"));
  await_rounds();
}

static void print_thread_exit(void *unused) {
  (void)unused;
  puts("a worker ended");
}

static void *offload_once(void *unused) {
  place_of_region(0);
  return unused;
}

/* Exits after other threads have offloaded and finished. */
SCENARIO(exit_with_nothing_in_flight) {
  pthread_key_t key;
  CHECK(!pthread_key_create(&key, print_thread_exit));
  CHECK(!pthread_create(&worker, NULL, offload_once, NULL) && !pthread_join(worker, NULL));
#pragma omp parallel num_threads(2)
  {
    place_of_region(0);
    CHECK(omp_get_thread_num() == 0 || !pthread_setspecific(key, &key));
  }
#pragma omp target nowait map(counter)
  counter++;
#pragma omp taskwait
  CHECK(counter == 2);
}

/* A helper that outlived libomp's destructor could crash in the memory that it has freed. */
SCENARIO(exit_after_deferred_region) {
  pthread_key_t key;
  CHECK(!pthread_key_create(&key, print_thread_exit));
#pragma omp target nowait map(counter)
  counter++;
#pragma omp taskwait
  /* The host's version of this region runs on a helper. */
#pragma omp target nowait if (false)
  {
#if !defined __NVPTX__ && !defined __AMDGPU__
    pthread_setspecific(key, "set");
#endif
  }
#pragma omp taskwait
}
