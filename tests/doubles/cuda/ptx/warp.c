/* Schedules and runs the groups of lanes of one warp. */
#include "machine.h"

#include <fenv.h>

/* After this many backward branches a group lets others run, in case it is spinning on them. As on
 * a GPU, that includes other lanes of its own warp only if the loop polls or sleeps. */
enum { TURN_LENGTH = 512 };

/* Under stress, a group also yields at one in this many accesses to memory. */
enum { INTERRUPTION_ODDS = 32 };

void ptx_queue_group(ptx_warp *warp, ptx_group group) {
  for (ptx_group *other = warp->groups; other < warp->groups + warp->group_count; other++) {
    if (other->next == group.next && other->frame == group.frame && other->state == group.state &&
        other->awaits == group.awaits) {
      other->lanes |= group.lanes;
      return;
    }
  }
  warp->groups[warp->group_count++] = group;
}

static uint32_t enabled_lanes(const ptx_machine *machine, const ptx_instruction *instruction,
                              uint32_t lanes) {
  const uint64_t *guard = ptx_row_of(machine, instruction->guard);
  uint32_t set = 0;
  for (int lane = 31 - __builtin_clz(lanes); lane >= 0; lane--)
    set = set << 1 | (uint32_t)(guard[lane] & 1);
  return lanes & (instruction->guard_is_negated ? ~set : set);
}

static void compute(const ptx_machine *machine, const ptx_instruction *instruction,
                    uint32_t lanes) {
  ptx_row spare;
  uint64_t *out = ptx_row_of(machine, instruction->out[0]);
  unsigned first = (unsigned)__builtin_ctz(lanes);
  bool has_gaps = (lanes >> first) & ((lanes >> first) + 1);
  ptx_lanes rows = {has_gaps ? spare : out, {0}, first, LANES - (unsigned)__builtin_clz(lanes)};
  for (size_t i = 0; i < COUNT_OF(rows.in); i++)
    rows.in[i] = ptx_row_of(machine, instruction->in[i]);
  _Static_assert(FE_TONEAREST == 0, "a zeroed instruction rounds to nearest");
  if (instruction->rounding)
    fesetround(instruction->rounding);
  instruction->compute(instruction, &rows);
  if (instruction->rounding)
    fesetround(FE_TONEAREST);
  EACH_BIT(lane, has_gaps ? lanes : 0) { out[lane] = spare[lane]; }
}

static void run_in_step(ptx_machine *machine, const ptx_instruction *instruction, uint32_t lanes) {
  machine->warp->has_polled |= instruction->is_strong &&
                               (instruction->action == DO_LOAD || instruction->action == DO_ATOMIC);
  if (instruction->action == DO_COMPUTE)
    compute(machine, instruction, lanes);
  else if (instruction->action == DO_LOAD)
    ptx_load(machine, instruction, lanes);
  else if (instruction->action == DO_STORE)
    ptx_store(machine, instruction, lanes);
  else if (instruction->action == DO_ATOMIC)
    ptx_update(machine, instruction, lanes);
  else if (instruction->action == DO_FENCE)
    ptx_order_fence(&machine->ordering, instruction);
  else
    EACH_BIT(lane, lanes) { ptx_row_of(machine, instruction->out[0])[lane] = lanes; }
}

/* Ends the group's turn. Returns false. */
static bool yield(ptx_warp *warp, ptx_group group) {
  warp->yielded |= group.lanes;
  ptx_queue_group(warp, group);
  return false;
}

/* Runs an instruction that may move the group elsewhere. Returns true if the caller should go on
 * running the group. */
static bool run_control(ptx_machine *machine, ptx_group *group) {
  const ptx_instruction *instruction = group->next;
  switch (instruction->action) {
  case DO_BRANCH:
    group->next += instruction->jump;
    if (instruction->jump > 0 || ++machine->warp->backward_branches % TURN_LENGTH)
      return true;
    if (!machine->warp->has_polled)
      machine->warp->keeping = group->lanes;
    return yield(machine->warp, *group);
  case DO_SLEEP:
    group->next++;
    return yield(machine->warp, *group);
  case DO_COLLECTIVE:
    if (!ptx_join_collective(machine, *group))
      return false;
    group->next++;
    return true;
  case DO_BARRIER:
    ptx_join_barrier(machine, *group);
    return false;
  case DO_CALL:
    ptx_call_function(machine, *group);
    return false;
  case DO_RETURN:
    ptx_return(machine, *group);
    return false;
  case DO_EXIT:
    ptx_exit(machine, group->lanes);
    return false;
  case DO_TRAP:
    ptx_raise(machine, PTX_TRAPPED, 0);
    return false;
  default:
    die("kernel %s reached a PTX instruction that is not modelled: %s",
        machine->launch->kernel->name, instruction->opcode);
  }
}

/* Runs the group until it stops, splits or catches up with the instruction at `rejoin`. */
static void run_group(ptx_machine *machine, ptx_group group, uintptr_t rejoin) {
  for (bool is_ours = true; is_ours;) {
    const ptx_instruction *instruction = group.next;
    if ((uintptr_t)instruction >= rejoin) {
      ptx_queue_group(machine->warp, group);
      return;
    }
    uint32_t lanes =
        instruction->is_guarded ? enabled_lanes(machine, instruction, group.lanes) : group.lanes;
    if (!lanes || instruction->action < DO_BRANCH) {
      if (lanes)
        run_in_step(machine, instruction, lanes);
      group.next++;
      if (instruction->action != DO_COMPUTE && ptx_random(machine, INTERRUPTION_ODDS) == 1)
        is_ours = yield(machine->warp, group);
    } else {
      if (lanes != group.lanes) {
        ptx_queue_group(machine->warp, (ptx_group){instruction + 1, group.frame,
                                                   group.lanes & ~lanes, GROUP_READY, 0});
        group.lanes = lanes;
        rejoin = 0;
      }
      is_ours = run_control(machine, &group);
    }
    if (machine->outcome.fault) {
      machine->outcome.instruction = instruction->opcode;
      return;
    }
  }
}

static bool is_behind(const ptx_group *a, const ptx_group *b) {
  return a->frame != b->frame ? a->frame > b->frame : (uintptr_t)a->next < (uintptr_t)b->next;
}

/* Running the group that is furthest behind brings lanes back together after a branch. Since Volta
 * nothing promises that, so under stress any group may run ahead. */
bool ptx_run_warp(ptx_machine *machine, ptx_warp *warp) {
  warp->yielded = warp->backward_branches = 0;
  warp->has_polled = false;
  for (bool moved = false;; moved = true) {
    ptx_group *last = NULL, *second_last = NULL;
    for (ptx_group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
      if (group->state != GROUP_READY || (group->lanes & warp->yielded) ||
          (warp->keeping && !(group->lanes & warp->keeping)))
        continue;
      if (!last || (machine->launch->stress ? ptx_random(machine, 2) : is_behind(group, last))) {
        second_last = last;
        last = group;
      } else if (!second_last || is_behind(group, second_last)) {
        second_last = group;
      }
    }
    if (!last || machine->outcome.fault)
      return moved;
    ptx_group chosen = *last;
    /* Two groups at one instruction do not merge if only one has already yielded before a slow
     * call. */
    bool may_meet = !machine->launch->stress && second_last && second_last->frame == chosen.frame &&
                    second_last->next != chosen.next;
    uintptr_t rejoin = may_meet ? (uintptr_t)second_last->next : UINTPTR_MAX;
    *last = warp->groups[--warp->group_count];
    warp->keeping = 0;
    ptx_select(machine, warp, chosen.frame);
    run_group(machine, chosen, rejoin);
  }
}
