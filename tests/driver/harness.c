/* Implements harness.h. */
#include "harness.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doubles/cuda/control.h"

struct driver cu;

static int wait_for(pid_t child) {
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child ? status : -1;
}

int run_isolated(const struct CMUnitTest *const *lists, size_t count) {
  int total = 0, failed = 0;
  for (size_t i = 0; i < count; i++) {
    for (const struct CMUnitTest *test = lists[i]; test->name; test++, total++) {
      fflush(NULL);
      pid_t child = fork();
      if (child == 0) {
        const struct CMUnitTest only[] = {*test};
        exit(!open_driver() || cmocka_run_group_tests_name(test->name, only, NULL, NULL));
      }
      int status = wait_for(child);
      if (status) {
        printf("%s FAILED, with wait status %#x\n", test->name, (unsigned)status);
        failed++;
      }
    }
  }
  printf("%d of %d tests failed\n", failed, total);
  return failed != 0;
}

bool open_driver(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    return false;
#define BIND(name, suffix, parameters) cuda_double_bind(library, #name #suffix, (void *)&cu.name);
  ALL_CUDA_FUNCTIONS(BIND)
  return cu.cuInit != NULL;
}

cu_context start(cu_device device) {
  cu_context context;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, device));
  OK(cuCtxSetCurrent(context));
  return context;
}

int attribute(cu_enum which) {
  int value;
  OK(cuDeviceGetAttribute(&value, which, 0));
  return value;
}

int device_sm(void) {
  return 10 * attribute(LT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(LT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

/* The simulator accepts PTX that ptxas would refuse, and these kernels must also load on a GPU. */
static void assemble(const char *ptxas, const char *text) {
  FILE *file = tmpfile();
  if (!file) {
    fail_msg("cannot make a temporary file");
    return;
  }
  assert_true(fputs(text, file) >= 0 && fflush(file) == 0);
  char path[64];
  snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
  pid_t child = fork();
  if (child == 0) {
    execl(ptxas, ptxas, "-arch=sm_80", "-O0", "-o", "/dev/null", path, (char *)NULL);
    _exit(127);
  }
  assert_int_equal(wait_for(child), 0);
  fclose(file);
}

cu_module load_ptx(const char *text) {
  const char *ptxas = getenv("PTXAS");
  if (ptxas)
    assemble(ptxas, text);
  cu_module module;
  char errors[512] = "";
  cu_enum options[] = {LT_CU_JIT_ERROR_LOG_BUFFER, LT_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {errors, (void *)sizeof errors};
  cu_result result = cu.cuModuleLoadDataEx(&module, text, 2, options, values);
  if (result)
    fail_msg("loading PTX gave %u: %s", result, errors);
  return module;
}

const void *read_image(const char *name) {
  static _Alignas(8) char contents[4 * MIB];
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", image_folder(IMAGE_DIR), name);
  FILE *file = fopen(path, "rb");
  if (!file) {
    print_message("skipped: the compiler that makes %s was not found\n", name);
    skip();
    return NULL;
  }
  size_t size = fread(contents, 1, sizeof contents - 1, file);
  fclose(file);
  assert_in_range(size, 1, sizeof contents - 2);
  contents[size] = '\0';
  return contents;
}

cu_function kernel(cu_module module, const char *name) {
  cu_function function;
  OK(cuModuleGetFunction(&function, module, name));
  return function;
}

cu_function kernel_from(const char *declarations, const char *body) {
  static char text[64 * KIB];
  int length = snprintf(text, sizeof text,
                        PTX_HEADER "%s\n.visible .entry test(.param .u64 out) {\n"
                                   ".reg .pred %%p<4>; .reg .b32 %%t, %%r<8>;\n"
                                   ".reg .b64 %%out, %%d<8>;\n"
                                   "ld.param.u64 %%out, [out]; mov.u32 %%t, %%tid.x;\n%s\nret; }\n",
                        declarations, body);
  assert_in_range(length, 1, sizeof text - 1);
  return kernel(load_ptx(text), "test");
}

cu_stream new_stream(void) {
  cu_stream stream;
  OK(cuStreamCreate(&stream, LT_CU_STREAM_NON_BLOCKING));
  return stream;
}

cu_event new_event(void) {
  cu_event event;
  OK(cuEventCreate(&event, 0));
  return event;
}

cu_address device_zeros(size_t size) {
  cu_address address;
  OK(cuMemAlloc(&address, size));
  OK(cuMemsetD8Async(address, 0, size, NULL));
  OK(cuStreamSynchronize(NULL));
  return address;
}

void *pinned_zeros(size_t size) {
  void *pointer;
  OK(cuMemAllocHost(&pointer, size));
  return memset(pointer, 0, size);
}

cu_result launch(cu_function function, unsigned blocks, unsigned threads, cu_stream stream,
                 cu_address argument) {
  void *values[] = {&argument};
  return cu.cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, values, NULL);
}

cu_result run(cu_function function, unsigned blocks, unsigned threads, void *out, size_t size) {
  cu_address buffer = device_zeros(size);
  assert_int_equal(launch(function, blocks, threads, NULL, buffer), LT_CUDA_SUCCESS);
  cu_result result = cu.cuStreamSynchronize(NULL);
  if (!result)
    OK(cuMemcpyDtoH(out, buffer, size));
  return result;
}

int run_in_child(void (*action)(void), char *output, size_t size) {
  FILE *capture = tmpfile();
  if (!capture)
    return -1;
  fflush(NULL);
  pid_t child = fork();
  if (child == 0) {
    /* cmocka and the sanitizers would turn the signal into an exit status. */
    signal(SIGSEGV, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(fileno(capture), STDOUT_FILENO);
    dup2(fileno(capture), STDERR_FILENO);
    action();
    exit(0);
  }
  int status = wait_for(child);
  ssize_t length = pread(fileno(capture), output, size - 1, 0);
  output[length > 0 ? length : 0] = '\0';
  fclose(capture);
  return status;
}
