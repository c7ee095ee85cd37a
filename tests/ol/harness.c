/* Implements the helpers of harness.h, through the public Offload API. */
#include "ol/harness.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum backend backend;
cuda_double driver;
kfd_double simulator;
const struct family cpu_family = {"cpu", "cpu:0", "CPU", "Lighter"},
                    cuda_family = {"cuda", "cuda:0", "CUDA", "NVIDIA"},
                    hsa_family = {"hsa", "hsa:0", "AMDGPU", "AMD"}, *family = &cpu_family;
ol_device_handle_t device, host;
ol_queue_handle_t queue;
ol_program_handle_t program;
const ol_kernel_launch_size_args_t one_item = {1, {1, 1, 1}, {1, 1, 1}, 0};

void expect(ol_result_t result, ol_errc_t code, const char *cause, const char *file, int line) {
  if (result ? result->Code == code && strstr(result->Details, cause) : code == OL_ERRC_SUCCESS)
    return;
  printf("%s:%d: wanted code %d with \"%s\", got %d: %s\n", file, line, code, cause,
         result ? result->Code : 0, result ? result->Details : "success");
  abort();
}

struct image read_image(const char *suffix) {
  char path[4096];
  snprintf(path, sizeof path, "%s/ol.%s", image_folder(IMAGE_DIR), suffix);
  return read_image_at(path);
}

struct image read_image_at(const char *path) {
  FILE *file = path ? fopen(path, "rb") : NULL;
  struct stat about;
  if (!file || fstat(fileno(file), &about) != 0)
    skip_because("a tool that builds one of its images was not found");
  size_t size = (size_t)about.st_size;
  void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fileno(file), 0);
  fclose(file);
  assert_ptr_not_equal(bytes, MAP_FAILED);
  return (struct image){bytes, size};
}

struct image own_image(void) {
  static struct image image;
  if (!image.bytes)
    image = family == &hsa_family ? read_image_at(getenv("TEST_IMAGE"))
                                  : read_image(family == &cpu_family ? "cpu.so" : "ptx");
  return image;
}

bool add_label(ol_device_handle_t listed, void *labels) {
  ol_device_type_t type;
  char label[32] = "host", *text = labels;
  GET(olGetDeviceInfo, listed, OL_DEVICE_INFO_TYPE, type);
  if (type != OL_DEVICE_TYPE_HOST)
    GET(olxGetDeviceInfo, listed, OLX_DEVICE_INFO_LABEL, label);
  size_t used = strlen(text);
  snprintf(text + used, sizeof(struct labels) - used, "%s%s", used ? " " : "", label);
  return true;
}

struct search {
  const char *name;
  void *found;
};

static bool match_device(ol_device_handle_t listed, void *data) {
  struct search *search = data;
  struct labels label = {0};
  add_label(listed, &label);
  search->found = strcmp(label.text, search->name) ? NULL : listed;
  return !search->found;
}

static bool match_platform(ol_platform_handle_t listed, void *data) {
  struct search *search = data;
  char name[64];
  GET(olGetPlatformInfo, listed, OL_PLATFORM_INFO_NAME, name);
  search->found = strcmp(name, search->name) ? NULL : listed;
  return !search->found;
}

ol_platform_handle_t find_platform(const char *name) {
  struct search search = {name, NULL};
  OK(olxIteratePlatforms(match_platform, &search));
  return search.found;
}

/* Starts one platform only, so that a run on the CPU leaves the machine's GPUs alone. */
ol_device_handle_t find_device(const char *label) {
  struct search search = {label, NULL};
  const struct family *const families[] = {&cpu_family, &cuda_family, &hsa_family};
  const char *platform = "Host";
  for (size_t i = 0; i < LENGTH(families); i++)
    if (strstr(label, families[i]->name))
      platform = families[i]->platform;
  OK(olxIteratePlatformDevices(find_platform(platform), match_device, &search));
  return search.found;
}

void use(const char *label, struct image image) {
  host = find_device("host");
  device = find_device(label);
  queue = new_queue();
  OK(olCreateProgram(device, image.bytes, image.size, &program));
}

void begin(void) {
  OK(olInit());
  use(family->first_label, own_image());
  if (backend == ON_CUDA_SIMULATOR)
    assert_true(cuda_double_open(&driver));
  if (backend == ON_AMD_SIMULATOR)
    assert_true(kfd_double_open(&simulator));
}

ol_queue_handle_t new_queue(void) {
  ol_queue_handle_t made = NULL;
  OK(olCreateQueue(device, &made));
  return made;
}

ol_event_handle_t new_event(ol_queue_handle_t on) {
  ol_event_handle_t made = NULL;
  OK(olCreateEvent(on, &made));
  return made;
}

ol_program_handle_t new_program(void) {
  ol_program_handle_t made = NULL;
  OK(olCreateProgram(device, own_image().bytes, own_image().size, &made));
  return made;
}

ol_symbol_handle_t kernel(const char *name) {
  ol_symbol_handle_t symbol = NULL;
  OK(olGetSymbol(program, name, OL_SYMBOL_KIND_KERNEL, &symbol));
  return symbol;
}

ol_symbol_handle_t variable(ol_program_handle_t in, const char *name) {
  ol_symbol_handle_t symbol = NULL;
  OK(olGetSymbol(in, name, OL_SYMBOL_KIND_GLOBAL_VARIABLE, &symbol));
  return symbol;
}

void *address_of(ol_symbol_handle_t symbol) {
  void *address;
  GET(olGetSymbolInfo, symbol, OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS, address);
  return address;
}

bool is_empty(ol_queue_handle_t which) {
  bool answer;
  GET(olGetQueueInfo, which, OL_QUEUE_INFO_EMPTY, answer);
  return answer;
}

bool is_complete(ol_event_handle_t event) {
  bool answer;
  GET(olGetEventInfo, event, OL_EVENT_INFO_IS_COMPLETE, answer);
  return answer;
}

void *allocate(ol_alloc_type_t type, size_t size) {
  void *address = NULL;
  OK(olMemAlloc(device, type, size, &address));
  OK(olMemFill(NULL, address, 1, "", size));
  return address;
}

void upload(void *to, const void *from, size_t size) {
  OK(olMemcpy(NULL, to, device, from, host, size));
}
void download(void *to, const void *from, size_t size) {
  OK(olMemcpy(NULL, to, host, from, device, size));
}

uint32_t read_cell(const uint32_t *cell) {
  uint32_t value;
  download(&value, cell, sizeof value);
  return value;
}

unsigned char *noise(size_t size, unsigned seed) {
  unsigned char *bytes = malloc(size);
  if (!bytes)
    abort();
  for (size_t i = 0; i < size; i++)
    bytes[i] = (unsigned char)((i + seed) * UINT64_C(0x9e3779b97f4a7c15) >> 56);
  return bytes;
}

ol_result_t append(ol_queue_handle_t on, uint32_t *cell, uint32_t digit) {
  struct append_arguments arguments = {cell, digit};
  return olLaunchKernel(on, device, kernel("append"), &arguments, sizeof arguments, &one_item);
}

void check_device_works(void) {
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell);
  OK(append(NULL, cell, 4));
  OK(append(queue, cell, 2));
  OK(olSyncQueue(queue));
  assert_int_equal(read_cell(cell), 42);
  OK(olMemFree(cell));
}

void count(void *counter) { atomic_fetch_add((atomic_int *)counter, 1); }

static sem_t permits;

__attribute__((constructor)) static void make_permits(void) { sem_init(&permits, 0, 0); }

static void await_permit(void *unused) {
  (void)unused;
  while (sem_wait(&permits) != 0) {
  }
}

void block_queue(ol_queue_handle_t which) { OK(olLaunchHostFunction(which, await_permit, NULL)); }
void unblock_queue(void) { sem_post(&permits); }

struct thread_group {
  void (*body)(unsigned);
  atomic_uint next;
  pthread_barrier_t ready;
};

static void *run_in_group(void *data) {
  struct thread_group *thread_group = data;
  unsigned number = thread_group->next++;
  pthread_barrier_wait(&thread_group->ready);
  thread_group->body(number);
  return NULL;
}

void on_threads(void (*body)(unsigned)) {
  struct thread_group thread_group = {.body = body};
  pthread_t threads[THREADS];
  pthread_barrier_init(&thread_group.ready, NULL, THREADS);
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, run_in_group, &thread_group), 0);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
}

void in_child(void (*body)(void)) {
  pid_t child = fork();
  if (!child) {
    alarm(60); /* a child does not inherit its parent's */
    body();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __cxa_atexit(void (*function)(void *), void *argument, void *owner);

void at_driver_exit(const char *library, const char *function, void (*handler)(void *)) {
  void *owner = dlsym(dlopen(library, RTLD_NOW), function);
  assert_non_null(owner);
  assert_int_equal(__cxa_atexit(handler, NULL, owner), 0);
}

static int capture, real_stderr;

void capture_stderr(void) {
  capture = memfd_create("stderr", 0);
  real_stderr = dup(STDERR_FILENO);
  /* Without O_APPEND, threads that write to a memfd at once overwrite each other. */
  if (capture < 0 || real_stderr < 0 || fcntl(capture, F_SETFL, O_APPEND) != 0 ||
      dup2(capture, STDERR_FILENO) < 0)
    abort();
}

const char *captured_stderr(void) {
  static char text[64 << 10];
  dup2(real_stderr, STDERR_FILENO);
  memset(text, 0, sizeof text);
  assert_in_range(pread(capture, text, sizeof text, 0), 0, sizeof text - 1);
  close(capture);
  close(real_stderr);
  return text;
}

size_t count_entries(const char *folder) {
  DIR *listing = opendir(folder);
  if (!listing)
    abort();
  size_t entries = 0;
  for (struct dirent *entry; (entry = readdir(listing));)
    entries += entry->d_name[0] != '.';
  closedir(listing);
  return entries;
}
