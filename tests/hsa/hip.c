/* Imitates the calls with which the backend waits for HIP. HIP's device 1 is the simulator's first
 * GPU, and `hip_waits` counts the waits for each device. */
#include <string.h>

int hip_waits[2], hip_current;

int hipDeviceGetByPCIBusId(int *device, const char *id) {
  *device = 1;
  return strcmp(id, "0000:03:00.0") != 0;
}

int hipGetDevice(int *device) {
  *device = hip_current;
  return 0;
}

int hipSetDevice(int device) {
  hip_current = device;
  return 0;
}

int hipDeviceSynchronize(void) {
  hip_waits[hip_current]++;
  return 0;
}
