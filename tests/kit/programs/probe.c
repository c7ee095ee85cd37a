/* The kit's first test on each device. It checks that the kit has code for the device, that the
 * driver shows the GPU that was asked for, and that a region runs there. If it fails, its last line
 * is the reason. Usage: probe KITS-ARCHITECTURES PROCESSOR UID */
#include "doubles/kfd/control.h"
#include "omp/suite.h"

static const char *uid_of(int device) {
  return ((const char *(*)(int))dlsym(RTLD_DEFAULT, "omp_get_uid_from_device"))(device);
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  const char *architectures = argv[1], *processor = argv[2], *uid = argv[3];
  if (!runs_on_lighter()) {
    puts("the loader gave it LLVM's libomptarget, not the kit's; is LD_PRELOAD set?");
    return 1;
  }
  if (omp_get_num_devices() == 0) {
    printf("the kit has code for %s, and none fits %s; use `make kit KIT_ARCH=%s`\n", architectures,
           processor, processor);
    return 1;
  }
  if (expected_place() == ON_GPU && strcmp(uid_of(0), uid) != 0) {
    printf("the driver was asked for %s alone, and shows %s\n", uid, uid_of(0));
    return 1;
  }
  enum place place = ON_HOST;
#pragma omp target map(from : place)
  place = current_place();
  if (place != expected_place()) {
    puts("a region ran on the host");
    return 1;
  }
  bool is_amd = !strncmp(processor, "gfx", 3);
  if (place == ON_GPU && (is_amd ? kfd_double_open(&(kfd_double){0}) : has_loaded_cuda_simulator()))
    puts("simulated");
  return 0;
}
