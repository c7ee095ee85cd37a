/* The table of vendors. A new backend adds one row here; CONTRIBUTING.md has the whole recipe. */
#include "core/vendors.h"

#include "core/device/platform.h"
#include "device/protocol.h"
#include "offload/OffloadAPI.h"

extern const struct lt_backend lt_cuda_backend, lt_hsa_backend, lt_cpu_backend;

#ifdef __aarch64__
#define HOST_TRIPLE "aarch64-unknown-linux-gnu"
#else
#define HOST_TRIPLE "x86_64-pc-linux-gnu"
#endif

/* GPUs come before the CPU. */
static const struct lt_vendor vendors[] = {
    {
        .family = LT_FAMILY_NVIDIA,
        .backend = &lt_cuda_backend,
        .offload_backend = OL_PLATFORM_BACKEND_CUDA,
        .device_file = "/dev/nvidiactl",
        .visible_devices = "CUDA_VISIBLE_DEVICES",
        .checklist = "check that `nvidia-smi` lists a healthy GPU, that CUDA_VISIBLE_DEVICES does "
                     "not hide it, and that a batch job asked for one",
        .toolchain = LT_TOOLCHAIN_PTXAS,
        .triple = "nvptx64-nvidia-cuda",
        .example_architecture = "sm_90",
        .image_suffix = "cubin",
        .oldest_processor = LT_GPU_OLDEST_SM,
        .constructors = {"nvptx$device$init", "nvptx$device$fini", .needs_table = true},
        .launch = {.usual_threads = 128, .usual_teams = 3200},
        /* The stream serves CUDA's runtime API as well as its driver API, and "cuda" is the name
         * that programs look for. */
        .interop = {1, 11, "cuda", "nvidia", "CUdevice", "CUcontext", "CUstream"},
    },
    {
        .family = LT_FAMILY_AMD,
        .backend = &lt_hsa_backend,
        .offload_backend = OL_PLATFORM_BACKEND_AMDGPU,
        .device_file = "/dev/kfd",
        .visible_devices = "ROCR_VISIBLE_DEVICES",
        .runtime_visible_devices = "HIP_VISIBLE_DEVICES",
        .checklist = "check that `rocminfo` lists a GPU: it takes the amdgpu kernel driver, access "
                     "to /dev/kfd and /dev/dri (the render group), and a ROCR_VISIBLE_DEVICES that "
                     "does not hide it",
        .toolchain = LT_TOOLCHAIN_LLD,
        .triple = "amdgcn-amd-amdhsa",
        .example_architecture = "gfx90a",
        .image_suffix = "hsaco",
        .can_map_in_place = true,
        .needs_memory_pool = true,
        .constructors = {"amdgcn.device.init", "amdgcn.device.fini"},
        .launch = {.usual_threads = 256, .usual_teams_per_unit = 4, .max_grid_threads = UINT32_MAX},
        .interop = {7, 1, "hsa", "amd", "hsa_agent_t *", NULL, "hsa_queue_t *"},
    },
    {
        .family = LT_FAMILY_CPU,
        .backend = &lt_cpu_backend,
        /* Callers find the HOST device by its platform's backend, so this one must not claim it. */
        .offload_backend = OL_PLATFORM_BACKEND_UNKNOWN,
        .is_host = true,
        .toolchain = LT_TOOLCHAIN_HOST,
        .triple = HOST_TRIPLE,
        .example_architecture = "cpu",
        .image_suffix = "elf",
    },
};

static struct lt_platform platforms[LT_COUNT(vendors)];
struct lt_platform *const lt_platforms = platforms;

const struct lt_vendor *lt_vendor_at(size_t index) {
  return index < LT_COUNT(vendors) ? &vendors[index] : NULL;
}

const struct lt_vendor *lt_vendor_of(enum lt_family family) {
  for (size_t i = 0; i < LT_COUNT(vendors); i++)
    if (vendors[i].family == family)
      return &vendors[i];
  return NULL;
}
