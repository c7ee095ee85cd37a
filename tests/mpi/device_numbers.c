/* Starts the driver before any use of OpenMP, as MPI_Init or cudart may. Then prints the last digit
 * of the UUID of OpenMP's default device, and of the GPU that has the same number for the driver.
 * The argument is "cuda" or "hsa". If there is a second, the program runs that as a shell command
 * afterwards. */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/hsa/driver_api.h"
#include "omp/api/cuda.h"

enum { MOST_GPUS = 8 };
static char uuids[MOST_GPUS][64];
static int gpus;

static void list_cuda(void) {
  struct cuda cuda = cuda_open();
  if (cuda.cuInit(0) || cuda.cuDeviceGetCount(&gpus))
    abort();
  for (int i = 0; i < gpus; i++) {
    unsigned char bytes[16];
    cuda.cuDeviceGetUuid((cu_uuid *)bytes, i);
    snprintf(uuids[i], sizeof uuids[i], "%02x", bytes[15]);
  }
}

typedef hsa_result (*agent_visitor)(hsa_agent, void *);

static hsa_result add_agent(hsa_agent agent, void *library) {
  hsa_result (*get)(hsa_agent, hsa_enum, void *) =
      (hsa_result (*)(hsa_agent, hsa_enum, void *))dlsym(library, "hsa_agent_get_info");
  hsa_enum type = 0;
  get(agent, LT_HSA_AGENT_INFO_DEVICE, &type);
  return type == LT_HSA_DEVICE_TYPE_GPU ? get(agent, LT_HSA_AMD_AGENT_INFO_UUID, uuids[gpus++]) : 0;
}

static void list_hsa(void) {
  void *library = dlopen("libhsa-runtime64.so.1", RTLD_NOW);
  hsa_result (*init)(void) = (hsa_result (*)(void))dlsym(library, "hsa_init");
  hsa_result (*iterate)(agent_visitor, void *) =
      (hsa_result (*)(agent_visitor, void *))dlsym(library, "hsa_iterate_agents");
  if (init() || iterate(add_agent, library))
    abort();
}

static char last_of(const char *text) { return text[strlen(text) - 1]; }

int main(int argc, char **argv) {
  (strcmp(argv[1], "cuda") ? list_hsa : list_cuda)();
  const char *late_rank = getenv("TEST_LATE_RANK"); /* as if Lighter were loaded only now */
  if (late_rank)
    setenv("SLURM_LOCALID", late_rank, 1);
  int first = omp_get_default_device(), is_host = 1;
  omp_set_default_device(7 % omp_get_num_devices());
#pragma omp target map(from : is_host)
  is_host = omp_is_initial_device();
  int second = omp_get_default_device();
  printf("%s %c, driver %c %c\n", is_host ? "host" : "OpenMP",
         last_of(omp_get_uid_from_device(second)), last_of(uuids[first]), last_of(uuids[second]));
  fflush(stdout);
  return argc > 2 && system(argv[2]); /* NOLINT(bugprone-command-processor) */
}
