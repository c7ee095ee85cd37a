/* Runs the instructions at which threads wait for each other: warp collectives and block
 * barriers. */
#include "machine.h"

#include <string.h>

static void save_operands(ptx_machine *machine, ptx_group group) {
  const uint64_t *values = ptx_row_of(machine, group.next->in[0]);
  if (group.next->variant == ONLY_WAIT)
    return;
  if (group.lanes == UINT32_MAX)
    memcpy(machine->warp->operands, values, sizeof(ptx_row));
  else
    EACH_BIT(lane, group.lanes) { machine->warp->operands[lane] = values[lane]; }
}

static inline int shuffle_source(ptx_collective mode, int lane, int delta, int segment) {
  switch (mode) {
  case SHUFFLE_UP:
    return lane - delta;
  case SHUFFLE_DOWN:
    return lane + delta;
  case SHUFFLE_BUTTERFLY:
    return lane ^ delta;
  default:
    return (lane & segment) | (delta & ~segment);
  }
}

static void shuffle(ptx_machine *machine, ptx_group group) {
  const ptx_instruction *instruction = group.next;
  const ptx_collective mode = (ptx_collective)instruction->variant;
  const uint64_t *deltas = ptx_row_of(machine, instruction->in[2]);
  const uint64_t *clamps = ptx_row_of(machine, instruction->in[3]);
  const uint64_t *masks = ptx_row_of(machine, instruction->in[1]);
  const uint64_t *operands = machine->warp->operands;
  uint64_t *values = ptx_row_of(machine, instruction->out[0]);
  uint64_t *in_range = ptx_row_of(machine, instruction->out[1]);
  EACH_BIT(lane, group.lanes) {
    int segment = (int)(clamps[lane] >> 8 & 31);
    int bound = ((int)lane & segment) | ((int)(clamps[lane] & 31) & ~segment);
    int source = shuffle_source(mode, (int)lane, (int)(deltas[lane] & 31), segment);
    bool is_valid = mode == SHUFFLE_UP ? source >= bound : source <= bound;
    source = is_valid ? source : (int)lane;
    bool is_there = ((uint32_t)masks[lane] & machine->warp->live) >> source & 1;
    values[lane] = is_there ? operands[source] : POISON * (UINT64_MAX / 0xff);
    in_range[lane] = is_valid;
  }
}

static uint32_t ballot(const ptx_warp *warp, uint32_t members) {
  uint32_t yes_votes = 0;
  EACH_BIT(lane, members) { yes_votes |= (uint32_t)(warp->operands[lane] & 1) << lane; }
  return yes_votes;
}

static uint64_t vote(const ptx_warp *warp, const ptx_instruction *instruction, uint32_t lane,
                     uint32_t members) {
  uint32_t yes_votes = ballot(warp, members), alike = 0;
  switch (instruction->variant) {
  case VOTE_ALL:
    return yes_votes == members;
  case VOTE_ANY:
    return yes_votes != 0;
  case VOTE_UNIFORM:
    return yes_votes == 0 || yes_votes == members;
  case VOTE_BALLOT:
    return yes_votes;
  default:
    EACH_BIT(other, members) {
      uint64_t difference = warp->operands[other] ^ warp->operands[lane];
      alike |= (uint32_t)!(difference & ptx_mask(instruction->type)) << other;
    }
    return alike;
  }
}

static void finish_collective(ptx_machine *machine, ptx_group group) {
  const ptx_instruction *instruction = group.next;
  if (instruction->variant <= SHUFFLE_INDEX) {
    shuffle(machine, group);
  } else if (instruction->variant != ONLY_WAIT) {
    const uint64_t *masks = ptx_row_of(machine, instruction->in[1]);
    uint64_t *results = ptx_row_of(machine, instruction->out[0]);
    EACH_BIT(lane, group.lanes) {
      results[lane] =
          vote(machine->warp, instruction, lane, (uint32_t)masks[lane] & machine->warp->live);
    }
  }
}

/* Removes from the warp the groups that hold any of these lanes, and returns how many there
 * were. */
static unsigned take_groups(ptx_warp *warp, uint32_t lanes, ptx_group out[LANES]) {
  unsigned count = 0;
  for (unsigned i = warp->group_count; i-- > 0;) {
    if (warp->groups[i].lanes & lanes) {
      out[count++] = warp->groups[i];
      warp->groups[i] = warp->groups[--warp->group_count];
    }
  }
  return count;
}

static void resume(ptx_warp *warp, ptx_group group) {
  ptx_queue_group(warp, (ptx_group){group.next + 1, group.frame, group.lanes, GROUP_READY, 0});
}

static uint32_t arrivals(const ptx_warp *warp, uint32_t mask) {
  uint32_t lanes = 0;
  for (unsigned i = 0; i < warp->group_count; i++)
    if (warp->groups[i].state == GROUP_AT_COLLECTIVE && warp->groups[i].awaits == mask)
      lanes |= warp->groups[i].lanes;
  return lanes;
}

/* As on Volta and later, members may join from different instructions if they have the same
 * mask. */
static void release_collectives(ptx_machine *machine) {
  ptx_warp *warp = machine->warp;
  uint32_t complete = 0;
  for (const ptx_group *group = warp->groups; group < warp->groups + warp->group_count; group++)
    if (group->state == GROUP_AT_COLLECTIVE &&
        !(group->awaits & warp->live & ~arrivals(warp, group->awaits)))
      complete |= group->lanes;
  ptx_group groups[LANES];
  for (unsigned i = take_groups(warp, complete, groups); i-- > 0;) {
    ptx_select(machine, warp, groups[i].frame);
    finish_collective(machine, groups[i]);
    resume(warp, groups[i]);
  }
}

/* Lanes with different masks are in different collectives, even at the same instruction. */
bool ptx_join_collective(ptx_machine *machine, ptx_group group) {
  const uint64_t *masks = ptx_row_of(machine, group.next->in[1]);
  save_operands(machine, group);
  for (uint32_t left = group.lanes; left;) {
    ptx_group part = {group.next, group.frame, 0, GROUP_AT_COLLECTIVE,
                      (uint32_t)masks[__builtin_ctz(left)]};
    EACH_BIT(lane, left) { part.lanes |= (uint32_t)((uint32_t)masks[lane] == part.awaits) << lane; }
    if (part.lanes & ~part.awaits)
      die("kernel %s: lane %d is not in the mask of its own %s", machine->launch->kernel->name,
          __builtin_ctz(part.lanes & ~part.awaits), group.next->opcode);
    if (part.lanes == group.lanes && !(part.awaits & machine->warp->live & ~part.lanes)) {
      finish_collective(machine, part);
      return true;
    }
    ptx_queue_group(machine->warp, part);
    left &= ~part.lanes;
  }
  release_collectives(machine);
  return false;
}

void ptx_exit(ptx_machine *machine, uint32_t lanes) {
  machine->warp->live &= ~lanes;
  release_collectives(machine);
}

void ptx_join_barrier(ptx_machine *machine, ptx_group group) {
  int first = __builtin_ctz(group.lanes);
  group.state = GROUP_AT_BARRIER;
  group.awaits = ptx_row_of(machine, group.next->in[1])[first] % BARRIERS;
  machine->barriers_in_use |= 1u << group.awaits;
  machine->barrier_threads[group.awaits] = (uint32_t)ptx_row_of(machine, group.next->in[2])[first];
  if (machine->barrier_threads[group.awaits] % LANES)
    die("kernel %s has a barrier for %u threads, which are not whole warps",
        machine->launch->kernel->name, machine->barrier_threads[group.awaits]);
  save_operands(machine, group);
  ptx_queue_group(machine->warp, group);
}

static bool has_arrived(const ptx_warp *warp, uint32_t barrier) {
  for (unsigned i = 0; i < warp->group_count; i++)
    if (warp->groups[i].state != GROUP_AT_BARRIER || warp->groups[i].awaits != barrier)
      return false;
  return warp->live != 0;
}

/* A warp counts as 32 threads once all its live lanes are there. No count means every live warp. */
static uint32_t warps_to_release(const ptx_machine *machine, uint32_t barrier) {
  uint32_t wanted = (machine->barrier_threads[barrier] + LANES - 1) / LANES, found = 0, warps = 0;
  for (unsigned i = 0; i < machine->warp_count; i++) {
    if (has_arrived(&machine->warps[i], barrier)) {
      warps |= 1u << i;
      if (++found == wanted)
        return warps;
    } else if (!wanted && machine->warps[i].live) {
      return 0;
    }
  }
  return wanted ? 0 : warps;
}

static void check_alignment(const ptx_machine *machine, const ptx_warp *warp) {
  const ptx_instruction *first = warp->groups[0].next;
  for (const ptx_group *group = warp->groups; group < warp->groups + warp->group_count; group++)
    if (group->next != first && (first->is_aligned || group->next->is_aligned))
      die("kernel %s: the lanes of a warp reach an aligned barrier at different instructions",
          machine->launch->kernel->name);
}

static void release_warps(ptx_machine *machine, uint32_t warps) {
  uint32_t threads = 0, yes_votes = 0;
  EACH_BIT(index, warps) {
    const ptx_warp *warp = &machine->warps[index];
    check_alignment(machine, warp);
    if (warp->groups[0].next->variant != ONLY_WAIT) {
      threads += (uint32_t)__builtin_popcount(warp->live);
      yes_votes += (uint32_t)__builtin_popcount(ballot(warp, warp->live));
    }
  }
  EACH_BIT(index, warps) {
    ptx_warp *warp = &machine->warps[index];
    ptx_group groups[LANES];
    for (unsigned i = take_groups(warp, warp->live, groups); i-- > 0;) {
      unsigned variant = groups[i].next->variant;
      uint64_t result = variant == VOTE_COUNT ? yes_votes
                        : variant == VOTE_ALL ? yes_votes == threads
                                              : !!yes_votes;
      ptx_select(machine, warp, groups[i].frame);
      EACH_BIT(lane, variant == ONLY_WAIT ? 0 : groups[i].lanes) {
        ptx_row_of(machine, groups[i].next->out[0])[lane] = result;
      }
      resume(warp, groups[i]);
    }
  }
}

bool ptx_release_barriers(ptx_machine *machine) {
  bool released = false;
  EACH_BIT(barrier, machine->barriers_in_use) {
    uint32_t warps = warps_to_release(machine, barrier);
    release_warps(machine, warps);
    released |= warps != 0;
  }
  return released;
}
