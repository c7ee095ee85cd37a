/* Reads the packet and the kernel descriptor, and initialises each wave's registers. */
#include "machine.h"
#include "numbers.h"

struct packet {
  uint16_t header, setup, group_size[3], reserved;
  uint32_t grid[3], private_size, lds_size;
  uint64_t kernel, arguments;
};

/* The older amd_kernel_code_t has the fields that are used here in the same places. */
struct descriptor {
  uint32_t sizes[4];
  uint64_t entry_offset;
  uint32_t reserved[5], resources_3, resources_1, resources_2;
  uint16_t properties, preload;
};

enum { MAX_ITEMS = 1024, MAX_LDS = 65536, MAX_PRIVATE = 131056 };

static void read_shape(struct machine *machine, const struct packet *packet) {
  struct kernel *kernel = &machine->kernel;
  uint64_t items = 1;
  for (int axis = 0; axis < 3; axis++) {
    uint32_t size = packet->group_size[axis], grid = packet->grid[axis];
    items *= size;
    if (items == 0 || items > MAX_ITEMS)
      gfx_stop(machine, GFX_UNMODELLED, "a group of %u x %u x %u work-items", packet->group_size[0],
               packet->group_size[1], packet->group_size[2]);
    kernel->grid[axis] = grid;
    kernel->group_size[axis] = size;
    kernel->group_count[axis] = grid / size + (grid % size != 0);
  }
  if (packet->lds_size > MAX_LDS || packet->private_size > MAX_PRIVATE)
    gfx_stop(machine, GFX_UNMODELLED, "%u bytes of LDS and %u of private memory are too many",
             packet->lds_size, packet->private_size);
  kernel->lds_size = (packet->lds_size + 3) & ~3u;
  kernel->private_size = (packet->private_size + 3) & ~3u;
}

static void count_registers(struct machine *machine, const struct descriptor *descriptor) {
  struct kernel *kernel = &machine->kernel;
  unsigned granules = bits(descriptor->resources_1, 0, 6) + 1;
  if (machine->processor >= GFX90A) {
    kernel->register_count = granules * 8;
    kernel->vector_count = LESSER((bits(descriptor->resources_3, 0, 6) + 1) * 4, granules * 8);
  } else {
    kernel->vector_count = granules * 4;
    kernel->register_count = granules * (machine->processor == GFX908 ? 8 : 4);
  }
  /* A group's waves are spread over four SIMDs, and share each SIMD's registers. */
  unsigned waves = waves_per_group(kernel);
  unsigned room = machine->processor == GFX906 ? 256 : 512;
  if ((waves + 3) / 4 * kernel->register_count > room)
    gfx_stop(machine, GFX_TOO_MANY_REGISTERS, "%u waves with %u registers each do not fit", waves,
             kernel->register_count);
}

static void set_user_scalars(struct machine *machine, const struct packet *packet,
                             const struct descriptor *descriptor) {
  const struct gfx_dispatch *dispatch = machine->dispatch;
  struct kernel *kernel = &machine->kernel;
  /* In the order of the property bits. The first is a swizzled buffer that adds the lane's id. */
  const struct {
    unsigned count;
    uint64_t value[2];
  } offers[] = {{4, {SCRATCH_BASE | 1ull << 63, UINT32_MAX | 0x00e00000ull << 32}},
                {2, {dispatch->slot}},
                {2, {dispatch->queue}},
                {2, {packet->arguments}},
                {2, {dispatch->id}},
                {2, {SCRATCH_BASE}},
                {1, {kernel->private_size}}};
  unsigned used = 0;
  poison(kernel->user_scalars, 32);
  for (unsigned i = 0; i < sizeof offers / sizeof *offers; i++)
    if (bits(descriptor->properties, i, 1)) {
      memcpy(kernel->user_scalars + used, offers[i].value, offers[i].count * sizeof(uint32_t));
      used += offers[i].count;
    }

  unsigned preloaded = machine->processor >= GFX90A ? bits(descriptor->preload, 0, 7) : 0;
  if (used + preloaded > bits(kernel->setup, 1, 5))
    gfx_stop(machine, GFX_UNMODELLED, "the kernel asks for %u user SGPRs and has room for %u",
             used + preloaded, bits(kernel->setup, 1, 5));
  if (preloaded) {
    gfx_read(machine, packet->arguments + bits(descriptor->preload, 7, 9) * 4, GFX_READ,
             kernel->user_scalars + used, preloaded * sizeof(uint32_t));
    kernel->entry += 256; /* past the code that loads them where firmware does not */
  }
}

void gfx_read_kernel(struct machine *machine) {
  struct kernel *kernel = &machine->kernel;
  struct packet packet;
  struct descriptor descriptor;
  memcpy(&packet, machine->dispatch->packet, sizeof packet);
  read_shape(machine, &packet);
  gfx_read(machine, packet.kernel, GFX_READ, &descriptor, sizeof descriptor);
  if (bits(descriptor.properties, 10, 1))
    gfx_stop(machine, GFX_UNMODELLED, "the kernel is for waves of 32 lanes");

  kernel->entry = packet.kernel + descriptor.entry_offset;
  kernel->setup = descriptor.resources_2;
  kernel->mode = bits(descriptor.resources_1, 12, 8) | bits(descriptor.resources_1, 21, 1) << 8 |
                 bits(descriptor.resources_1, 23, 1) << 9;
  if (!bits(kernel->setup, 0, 1))
    kernel->private_size = 0;
  count_registers(machine, &descriptor);
  set_user_scalars(machine, &packet, &descriptor);
}

static void set_scalars(struct wave *wave, const uint32_t group_id[3]) {
  const struct kernel *kernel = &wave->machine->kernel;
  unsigned used = bits(kernel->setup, 1, 5);
  poison(wave->scalars, SCALAR_COUNT);
  memcpy(wave->scalars, kernel->user_scalars, used * sizeof(uint32_t));
  for (int axis = 0; axis < 3; axis++)
    if (bits(kernel->setup, 7 + axis, 1))
      wave->scalars[used++] = group_id[axis];
  if (bits(kernel->setup, 10, 1))
    wave->scalars[used++] = (uint32_t)(wave->number == 0) << 31 | wave->group->wave_count;
  if (wave->machine->processor == GFX942)
    set_pair(wave, FLAT_SCRATCH, SCRATCH_BASE + scratch_offset_of(wave));
  else if (bits(kernel->setup, 0, 1))
    wave->scalars[used] = scratch_offset_of(wave);
}

/* `id` is that of the wave's first item, and becomes that of the next wave's. */
static void set_vectors(struct wave *wave, const uint32_t size[3], uint32_t id[3]) {
  const struct kernel *kernel = &wave->machine->kernel;
  unsigned axes = LESSER(bits(kernel->setup, 11, 2), 2) + 1, lane = 0;
  bool is_packed = wave->machine->processor >= GFX90A;
  uint32_t packed_mask = (1u << 10 * axes) - 1;
  poison(wave->vectors, (size_t)kernel->register_count * LANES);
  for (; lane < LANES && id[2] < size[2]; lane++) {
    if (is_packed)
      wave->vectors[0][lane] = (id[0] | id[1] << 10 | id[2] << 20) & packed_mask;
    else
      for (unsigned axis = 0; axis < axes; axis++)
        wave->vectors[axis][lane] = id[axis];
    for (int axis = 0; ++id[axis] == size[axis] && axis < 2; axis++)
      id[axis] = 0;
  }
  set_pair(wave, EXEC, field(UINT64_MAX, 0, lane));
}

void gfx_start_group(struct machine *machine, struct group *group, uint64_t number) {
  const struct kernel *kernel = &machine->kernel;
  uint32_t group_id[3], size[3], item_id[3] = {0};
  group->number = number;
  for (int axis = 0; axis < 3; axis++) {
    group_id[axis] = (uint32_t)(number % kernel->group_count[axis]);
    number /= kernel->group_count[axis];
    size[axis] = LESSER(kernel->group_size[axis],
                        kernel->grid[axis] - group_id[axis] * kernel->group_size[axis]);
  }
  group->wave_count = (size[0] * size[1] * size[2] + LANES - 1) / LANES;
  if (!group->lds)
    group->lds = gfx_resize(machine, NULL, kernel->lds_size);
  poison(group->lds, kernel->lds_size / 4);

  for (unsigned i = 0; i < group->wave_count; i++) {
    struct wave *wave = &group->waves[i];
    if (!wave->vectors)
      wave->vectors = gfx_resize(machine, NULL, kernel->register_count * sizeof(row));
    wave->machine = machine;
    wave->group = group;
    wave->number = i;
    wave->state = YIELDED;
    wave->mode = kernel->mode;
    wave->scc = wave->is_indexing = false;
    wave->scratch_rows = 0;
    wave->next = gfx_instruction_at(machine, kernel->entry);
    set_scalars(wave, group_id);
    set_vectors(wave, size, item_id);
  }
}
