/* Scenarios that open shared libraries and use no OpenMP themselves, so that they can also be built
 * into a program without OpenMP. Their arguments are the libraries' paths. */
#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "part.h"

SCENARIO(open_and_close) {
  for (void *handle; *arguments; arguments++) {
    printf("%d\n", part_open(*arguments, &handle)->count(0));
    part_close(*arguments, handle);
  }
}

SCENARIO(two_libraries) {
  void *handles[2];
  const struct part *first = part_open(arguments[0], &handles[0]);
  const struct part *second = part_open(arguments[1], &handles[1]);
  for (int calls = 1; calls <= 2; calls++)
    CHECK(first->count(0) == calls);
  CHECK(second->count(0) == 1);

  int value = 3;
  first->keep(&value);
  second->twice(&value);
  first->twice(&value);
  CHECK(value == 3);
  part_close(arguments[0], handles[0]); /* the mapping outlives the library that made it */
  second->twice(&value);
  second->fetch(&value);
  printf("value %d, calls %d\n", value, second->count(0));
}

SCENARIO(leave_mapped_and_reopen) {
  for (int round = 0; round < 3; round++) {
    void *handle;
    printf("%d\n", part_open(*arguments, &handle)->leave_mapped());
    part_close(*arguments, handle);
  }
}

int part_setting = 42;

SCENARIO(inherit_variable) {
  void *handles[2];
  const struct part *first = part_open(arguments[0], &handles[0]);
  const struct part *second = part_open(arguments[1], &handles[1]);
  printf("%d\n", first->send_setting());
  part_close(arguments[0], handles[0]);
  printf("%d\n", second->send_setting());
}

/* Only a kernel has used the variable when the second library comes. The third argument says
 * whether the first library stays open. */
SCENARIO(inherit_kernels_value) {
  void *handles[2];
  printf("%d\n", part_open(arguments[0], &handles[0])->add_to_setting(5));
  const struct part *second = part_open(arguments[1], &handles[1]);
  if (is_word(arguments[2], "close"))
    part_close(arguments[0], handles[0]);
  printf("%d\n", second->add_to_setting(2));
}

static sem_t is_closing;

static void give_other_thread_a_start(void) {
  sem_post(&is_closing);
  usleep(100000);
}

static void *send_while_closing(void *part) {
  sem_wait(&is_closing);
  printf("%d\n", ((const struct part *)part)->send_setting());
  return NULL;
}

/* The variable's first use needs the image of the library that is being closed. */
SCENARIO(inherit_variable_during_close) {
  void *handles[2];
  const struct part *first = part_open(arguments[0], &handles[0]);
  const struct part *second = part_open(arguments[1], &handles[1]);
  int value = 1;
  second->keep(&value); /* so that the thread finds the driver started */
  pthread_t other;
  CHECK(!sem_init(&is_closing, 0, 0));
  CHECK(!pthread_create(&other, NULL, send_while_closing, (void *)second));
  first->call_when_closed(give_other_thread_a_start);
  part_close(arguments[0], handles[0]);
  pthread_join(other, NULL);
}

static int open_files(void) {
  int count = 0;
  DIR *folder = opendir("/proc/self/fd");
  CHECK(folder);
  while (readdir(folder))
    count++;
  closedir(folder);
  return count;
}

static int mapped_images(void) {
  int count = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  CHECK(maps);
  for (char line[512]; fgets(line, sizeof line, maps);)
    count += strstr(line, "memfd:") != NULL;
  fclose(maps);
  return count;
}

static void reopen(const char *path, int times) {
  for (void *handle; times > 0; times--) {
    const struct part *part = part_open(path, &handle);
    int first = part->count(0), second = part->count(0);
    CHECK(first == 1 && second == 2);
    part_close(path, handle);
  }
}

/* Prints how much open files, mapped images and the heap's bytes grow in 200 rounds. */
SCENARIO(reopen_often) {
  reopen(*arguments, 20);
  int files = open_files(), images = mapped_images();
  size_t heap = mallinfo2().uordblks;
  reopen(*arguments, 200);
  long growth = (long)(mallinfo2().uordblks - heap);
  printf("files %d, images %d, heap %ld\n", open_files() - files, mapped_images() - images, growth);
}

static void *reopen_in_thread(void *path) {
  reopen(path, 100);
  return NULL;
}

SCENARIO(reopen_concurrently) {
  pthread_t other;
  CHECK(!pthread_create(&other, NULL, reopen_in_thread, arguments[1]));
  reopen_in_thread(arguments[0]);
  pthread_join(other, NULL);
}

static atomic_bool has_finished;

static void *open_and_close_until_finished(void *path) {
  for (void *handle; !has_finished; dlclose(handle))
    part_open(path, &handle);
  return NULL;
}

/* The library that the other thread keeps closing runs nothing, but declares the variable too. */
SCENARIO(send_beside_closes) {
  pthread_t other;
  CHECK(!pthread_create(&other, NULL, open_and_close_until_finished, arguments[0]));
  for (part_setting = 1; part_setting <= strtol(arguments[2], NULL, 10); part_setting++) {
    void *handle;
    CHECK(part_open(arguments[1], &handle)->send_setting() == part_setting);
    dlclose(handle);
  }
  has_finished = true;
  pthread_join(other, NULL);
}

SCENARIO(count_on_two_devices) {
  void *handle;
  const struct part *part = part_open(*arguments, &handle);
  for (int i = 0; i < 5; i++)
    printf("%d\n", part->count(i % 3 == 2));
  printf("%s\n", mapped_images() ? "from memory" : "from elsewhere");
}
