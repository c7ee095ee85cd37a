/* Interleaves waves and groups on one thread, and distinguishes waiting from deadlock. */
#include <stdlib.h>
#include <time.h>

#include "machine.h"
#include "numbers.h"

enum {
  LOOPS_PER_TURN = 32,
  USUAL_GROUPS = 4, /* few, so that their registers stay in the host's cache */
  MAX_WAVES = 4096, /* about what a large GPU holds */
  ROUNDS_PER_SAMPLE = 8,
  ROUNDS_PER_ADMISSION = 256,
  DEFAULT_DEADLOCK_TIMEOUT_MS = 20000,
};

struct schedule {
  uint64_t started, total;
  unsigned resident, allowed, most;
  unsigned rounds_since_start, quiet_rounds;

  /* While memory does not change, a state that repeats once repeats for ever. Each sample is
   * compared with `anchor`, which is renewed at doubling intervals to find a cycle of any
   * length. */
  uint64_t anchor, stalled_since;
  unsigned samples, interval;
};

uint64_t gfx_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void admit_groups(struct machine *machine, struct schedule *schedule) {
  struct group **end = &machine->resident;
  for (; schedule->resident < schedule->allowed && schedule->started < schedule->total;
       schedule->resident++) {
    struct group *group = machine->spare;
    if (group) {
      machine->spare = group->next;
    } else {
      size_t size = sizeof *group + waves_per_group(&machine->kernel) * sizeof(struct wave);
      group = memset(gfx_resize(machine, NULL, size), 0, size);
    }
    while (*end)
      end = &(*end)->next;
    group->next = NULL;
    *end = group;
    gfx_start_group(machine, group, schedule->started++);
    schedule->rounds_since_start = 0;
    machine->has_changed_memory = true;
  }
}

static void run_wave(struct machine *machine, struct wave *wave) {
  wave->state = RUNNING;
  wave->loops_left = LOOPS_PER_TURN;
  while (wave->state == RUNNING) {
    struct instruction *instruction = machine->current = wave->next;
    wave->next = instruction->next;
    instruction->run(wave, instruction);
  }
}

/* Gives each wave one turn. Returns whether any has yet to end. */
static bool run_group(struct machine *machine, struct group *group) {
  unsigned alive = 0, waiting = 0;
  for (unsigned i = 0; i < group->wave_count; i++) {
    struct wave *wave = &group->waves[i];
    if (wave->state == YIELDED)
      run_wave(machine, wave);
    alive += wave->state != ENDED;
    waiting += wave->state == AT_BARRIER;
  }
  for (unsigned i = 0; waiting == alive && i < group->wave_count; i++)
    if (group->waves[i].state == AT_BARRIER)
      group->waves[i].state = YIELDED;
  return alive;
}

static void run_round(struct machine *machine, struct schedule *schedule) {
  for (struct group **link = &machine->resident, *group; (group = *link);) {
    if (run_group(machine, group)) {
      link = &group->next;
      continue;
    }
    *link = group->next;
    group->next = machine->spare;
    machine->spare = group;
    schedule->resident--;
  }
}

static uint64_t mix(uint64_t hash, const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
    uint64_t word;
    memcpy(&word, (const char *)bytes + i, sizeof word);
    hash = ((hash << 29 | hash >> 35) ^ word) * 0x9e3779b97f4a7c15;
  }
  return hash;
}

static uint64_t hash_waves(const struct machine *machine) {
  uint64_t hash = 0;
  for (const struct group *group = machine->resident; group; group = group->next)
    for (unsigned i = 0; i < group->wave_count; i++) {
      const struct wave *wave = &group->waves[i];
      const uint64_t control[] = {wave->next->address, wave->state, wave->scc};
      hash = mix(hash, control, sizeof control);
      if (wave->state == ENDED)
        continue;
      hash = mix(hash, wave->scalars, sizeof wave->scalars);
      hash = mix(hash, wave->vectors, machine->kernel.register_count * sizeof(row));
      hash = mix(hash, wave->scratch, wave->scratch_rows * sizeof(row));
    }
  return hash;
}

static bool is_stalled(struct machine *machine, struct schedule *schedule) {
  if (machine->has_changed_memory) {
    machine->has_changed_memory = false;
    schedule->quiet_rounds = schedule->samples = schedule->interval = 0;
    return false;
  }
  if (++schedule->quiet_rounds % ROUNDS_PER_SAMPLE)
    return false;
  uint64_t hash = hash_waves(machine);
  if (schedule->interval && hash == schedule->anchor) {
    schedule->samples = 0;
    return true;
  }
  if (++schedule->samples > schedule->interval) {
    schedule->anchor = hash;
    schedule->interval = schedule->interval * 2 + 1;
    schedule->samples = 0;
    schedule->stalled_since = 0;
    machine->has_read_global = false;
  }
  return false;
}

/* Every resident wave is spinning, so only the host or another dispatch can release them. */
static void wait_for_outside(struct machine *machine, struct schedule *schedule) {
  unsigned timeout_ms = machine->dispatch->deadlock_timeout_ms;
  if (!machine->has_read_global)
    gfx_stop(machine, GFX_UNMODELLED, "deadlock: every wave waits, and none reads global memory");
  if (!timeout_ms)
    timeout_ms = DEFAULT_DEADLOCK_TIMEOUT_MS;
  uint64_t now = gfx_nanoseconds();
  if (!schedule->stalled_since)
    schedule->stalled_since = now;
  if ((now - schedule->stalled_since) / 1000000 >= timeout_ms)
    gfx_stop(machine, GFX_UNMODELLED,
             "deadlock: %u groups have polled global memory for %u ms, and %llu have not started",
             schedule->resident, timeout_ms,
             (unsigned long long)(schedule->total - schedule->started));
  nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
}

void gfx_run_groups(struct machine *machine) {
  const struct gfx_dispatch *dispatch = machine->dispatch;
  const uint32_t *count = machine->kernel.group_count;
  struct schedule schedule = {.allowed = USUAL_GROUPS,
                              .most = MAX_WAVES / waves_per_group(&machine->kernel)};
  if (__builtin_mul_overflow((uint64_t)count[0] * count[1], count[2], &schedule.total))
    schedule.total = UINT64_MAX;

  for (unsigned round = 0; schedule.resident || schedule.started < schedule.total; round++) {
    if (round % 16 == 0 && dispatch->is_cancelled && dispatch->is_cancelled(dispatch->data))
      gfx_stop(machine, GFX_CANCELLED, "cancelled");
    admit_groups(machine, &schedule);
    run_round(machine, &schedule);

    bool has_room = schedule.started < schedule.total && schedule.resident < schedule.most;
    if (schedule.resident && is_stalled(machine, &schedule)) {
      if (has_room)
        schedule.allowed = LESSER(schedule.allowed * 2, schedule.most);
      else
        wait_for_outside(machine, &schedule);
    } else if (has_room && ++schedule.rounds_since_start == ROUNDS_PER_ADMISSION) {
      /* A wait that counts its tries, or keeps writing, never looks stalled. */
      schedule.allowed = LESSER(schedule.resident + schedule.resident / 4 + 1, schedule.most);
    }
  }
}

static void free_list(struct group *group, unsigned waves) {
  for (struct group *next; group; group = next) {
    next = group->next;
    for (unsigned i = 0; i < waves; i++) {
      free(group->waves[i].vectors);
      free(group->waves[i].scratch);
    }
    free(group->lds);
    free(group);
  }
}

void gfx_free_groups(struct machine *machine) {
  free_list(machine->resident, waves_per_group(&machine->kernel));
  free_list(machine->spare, waves_per_group(&machine->kernel));
}
