/* Builds the simulated sysfs tree, in which node 0 is the CPU and the GPUs follow. */
#include "tree.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define TOPOLOGY "/sys/devices/virtual/kfd/kfd/topology"
#define NODE TOPOLOGY "/nodes/%d"

enum { HEAP_SYSTEM, HEAP_PUBLIC_VRAM, HEAP_PRIVATE_VRAM };
enum { DOORBELLS_OF_64_BITS = 2 << 12, SRAM_ECC = 1 << 26, SVM = 1 << 27 };

static struct entry *entries;
static size_t count;

__attribute__((format(printf, 1, 2))) static char *text_of(const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  return checked(length < 0 ? NULL : text);
}

static void append(struct entry entry) {
  entries = checked(realloc(entries, (count + 2) * sizeof entry));
  entries[count++] = entry;
  entries[count] = (struct entry){0};
}

/* Takes ownership of the entry's strings, and adds its parent folders too. */
static void add(struct entry entry) {
  for (const char *slash = entry.path; (slash = strchr(slash + 1, '/'));) {
    size_t length = (size_t)(slash - entry.path), i = count;
    while (i &&
           (strncmp(entries[i - 1].path, entry.path, length) != 0 || entries[i - 1].path[length]))
      i--;
    if (!i)
      append((struct entry){.path = checked(strndup(entry.path, length)), .mode = S_IFDIR | 0755});
  }
  append(entry);
}

static void add_file(char *path, char *text) {
  add((struct entry){.path = path, .mode = S_IFREG | 0444, .text = text});
}

static void add_node(int node, uint32_t id, const char *name, int heap, uint64_t bytes) {
  add_file(text_of(NODE "/gpu_id", node), text_of("%u\n", id));
  add_file(text_of(NODE "/name", node), text_of("%s\n", name));
  add_file(text_of(NODE "/mem_banks/0/properties", node),
           text_of("heap_type %d\nsize_in_bytes %" PRIu64 "\nflags 0\nwidth 64\nmem_clk_max 1600\n",
                   heap, bytes));
}

static void add_link(const char *kind, int index, int from, int to) {
  add_file(text_of(NODE "/%s/%d/properties", from, kind, index),
           text_of("type 2\nversion_major 0\nversion_minor 0\nnode_from %d\nnode_to %d\nweight %d\n"
                   "min_latency 0\nmax_latency 0\nmin_bandwidth 312\nmax_bandwidth 32000\n"
                   "recommended_transfer_size 0\nflags 1\n",
                   from, to, from && to ? 40 : 20));
}

static bool host_reaches(const struct gpu *gpu) { return gpu->apu || gpu->large_bar; }

/* The driver links the CPU only to the GPUs whose memory the host can address. */
static void add_cpu(void) {
  int links = 0;
  for (int i = 0; i < machine.gpu_count; i++)
    if (host_reaches(&machine.gpus[i]))
      add_link("io_links", links++, 0, i + 1);
  add_node(0, 0, "", HEAP_SYSTEM, (uint64_t)get_phys_pages() * (uint64_t)getpagesize());
  add_file(text_of(NODE "/properties", 0),
           text_of("cpu_cores_count %d\nsimd_count 0\nmem_banks_count 1\ncaches_count 0\n"
                   "io_links_count %d\np2p_links_count 0\ncpu_core_id_base 0\nsimd_id_base 0\n"
                   "gfx_target_version 0\nvendor_id 0\ndevice_id 0\ndrm_render_minor 0\n"
                   "max_engine_clk_ccompute 2000\n",
                   get_nprocs(), links));
}

static void add_gpu_properties(const struct gpu *gpu, int peers) {
  bool is_gfx9 = gpu->target < 100000;
  unsigned simds = is_gfx9 ? 4 : 2, index = (unsigned)gpu->index;
  /* The id is in none of ROCr's tables, which would overrule the target. An APU's is even. */
  unsigned device_id = 0x7E00U + !gpu->apu;
  add_file(
      text_of(NODE "/properties", gpu->index + 1),
      text_of("cpu_cores_count 0\nsimd_count %u\nmem_banks_count 1\ncaches_count 1\n"
              "io_links_count 1\np2p_links_count %d\ncpu_core_id_base 0\nsimd_id_base %u\n"
              "max_waves_per_simd %d\nlds_size_in_kb %d\ngds_size_in_kb 0\nnum_gws 0\n"
              "wave_front_size %d\narray_count 1\nsimd_arrays_per_engine 1\n"
              "cu_per_simd_array %u\nsimd_per_cu %u\nmax_slots_scratch_cu 32\n"
              "gfx_target_version %u\nvendor_id 4098\ndevice_id %u\nlocation_id %u\ndomain 0\n"
              "drm_render_minor %u\nhive_id 0\nnum_sdma_engines 2\nnum_sdma_xgmi_engines 0\n"
              "num_sdma_queues_per_engine 8\nnum_cp_queues 24\nmax_engine_clk_fcompute 1700\n"
              "local_mem_size 0\nfw_version 78\ncapability %d\ndebug_prop 0\nsdma_fw_version 8\n"
              "unique_id %" PRIu64 "\nnum_xcc 1\nmax_engine_clk_ccompute 2000\n",
              gpu->compute_units * simds, peers, 0x80000000U + 0x1000 * index, is_gfx9 ? 8 : 16,
              LDS_BYTES >> 10, is_gfx9 ? 64 : 32, gpu->compute_units, simds, gpu->target, device_id,
              (index + 3) << 8, FIRST_RENDER_MINOR + index,
              DOORBELLS_OF_64_BITS | (gpu->sramecc ? SRAM_ECC : 0) | (gpu->svm ? SVM : 0),
              UINT64_C(0xD0B1E00000000000) + index));
}

static void add_gpu(const struct gpu *gpu) {
  int node = gpu->index + 1, peers = 0;
  add_node(node, gpu->id, gpu->processor, host_reaches(gpu) ? HEAP_PUBLIC_VRAM : HEAP_PRIVATE_VRAM,
           gpu->memory);
  add_file(text_of(NODE "/caches/0/properties", node),
           text_of("processor_id_low %u\nlevel 1\nsize 16\ncache_line_size 64\n"
                   "cache_lines_per_tag 1\nassociation 4\nlatency 0\ntype 9\nsibling_map 1\n",
                   0x80000000U + 0x1000 * gpu->index));
  add_link("io_links", 0, node, 0);
  for (int i = 0; i < machine.gpu_count; i++)
    if (are_peers(gpu, &machine.gpus[i]))
      add_link("p2p_links", peers++, node, i + 1);
  add_gpu_properties(gpu, peers);
  if (gpu->render_error != ENOENT)
    add((struct entry){.path = text_of("/dev/dri/renderD%d", FIRST_RENDER_MINOR + gpu->index),
                       .mode = S_IFCHR | 0660,
                       .error = gpu->render_error,
                       .gpu = gpu});
}

static void build(void) {
  settings_read();
  if (machine.device_error != ENOENT)
    add((struct entry){
        .path = text_of("/dev/kfd"), .mode = S_IFCHR | 0660, .error = machine.device_error});
  add_file(text_of(TOPOLOGY "/generation_id"), text_of("1\n"));
  add_file(text_of(TOPOLOGY "/system_properties"),
           text_of("platform_oem 0\nplatform_id 0\nplatform_rev 0\n"));
  add_cpu();
  for (int i = 0; i < machine.gpu_count; i++)
    add_gpu(&machine.gpus[i]);
}

const struct entry *tree_entries(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, build);
  return entries;
}
