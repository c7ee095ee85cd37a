/* Runs calls and returns. Arguments and results are copied between frames on each thread's
 * stack. */
#include "machine.h"

#include <string.h>

/* Limits the register rows that runaway recursion can use, as the stack limit does for its
 * bytes. */
enum { MAX_ROWS = 1 << 18 };

static void reserve_rows(ptx_warp *warp, uint32_t count) {
  if (count <= warp->row_capacity)
    return;
  count += count / 2;
  warp->rows = must_resize(warp->rows, count * sizeof(ptx_row));
  memset(warp->rows + warp->row_capacity, POISON, (count - warp->row_capacity) * sizeof(ptx_row));
  warp->row_capacity = count;
}

/* Puts a poisoned frame on top of the stack, and returns its start. */
static uint32_t push_frame(ptx_stack *stack, const ptx_code *code) {
  uint32_t start = (uint32_t)round_up(stack->top, code->frame_alignment);
  stack->top = start + code->frame_size;
  if (stack->top > stack->capacity) {
    stack->capacity = 2 * stack->top;
    stack->bytes = must_resize(stack->bytes, stack->capacity);
  }
  if (code->frame_size)
    memset(stack->bytes + start, POISON, code->frame_size);
  return start;
}

static void copy_slot(ptx_stack *stack, uint64_t to_frame, ptx_slot to, uint64_t from_frame,
                      ptx_slot from) {
  if (to.size && from.size)
    memcpy(stack->bytes + to_frame + to.offset, stack->bytes + from_frame + from.offset,
           to.size < from.size ? to.size : from.size);
}

void ptx_enter_kernel(ptx_machine *machine, ptx_warp *warp, uint32_t lanes) {
  const ptx_code *code = machine->launch->kernel->code;
  reserve_rows(warp, code->row_count);
  memset(warp->rows[FRAME_START], 0, sizeof(ptx_row));
  for (unsigned lane = 0; lane < LANES; lane++) {
    warp->stacks[lane].top = 0;
    warp->rows[FRAME_DEPTH][lane] = machine->launch->kernel->signature.machine_frame;
  }
  EACH_BIT(lane, code->frame_size ? lanes : 0) { push_frame(&warp->stacks[lane], code); }
  warp->live = lanes;
  ptx_queue_group(warp, (ptx_group){code->instructions, 0, lanes, GROUP_READY, 0});
}

static void call_library(ptx_machine *machine, ptx_group group, const ptx_symbol *callee) {
  const ptx_call *call = group.next->call;
  /* On a GPU these calls are so slow that the other warps get ahead. LLVM's dynamic loop schedule
   * relies on that: the warps read a table, with no barrier, while one thread allocates or frees
   * it. */
  if (!group.awaits) {
    group.awaits = 1;
    machine->warp->yielded |= group.lanes;
    ptx_queue_group(machine->warp, group);
    return;
  }
  EACH_BIT(lane, group.lanes) {
    unsigned char *frame =
        machine->warp->stacks[lane].bytes + machine->banks[BANK_FRAME][FRAME_START][lane];
    uint64_t arguments[5] = {0};
    for (uint32_t i = 0; i < call->argument_count && i < COUNT_OF(arguments); i++)
      memcpy(&arguments[i], frame + call->arguments[i].offset, call->arguments[i].size < 8 ? 4 : 8);
    uint64_t result = ptx_call_library(machine, lane, callee->name, arguments);
    if (call->result.size)
      memcpy(frame + call->result.offset, &result, call->result.size < 8 ? 4 : 8);
  }
  group.awaits = 0;
  group.next++;
  ptx_queue_group(machine->warp, group);
}

static void call_code(ptx_machine *machine, ptx_group group, const ptx_symbol *callee) {
  ptx_warp *warp = machine->warp;
  const ptx_call *call = group.next->call;
  const ptx_launch *launch = machine->launch;
  const ptx_signature *signature = &callee->signature;
  uint32_t frame = group.frame + group.next->owner->row_count;
  reserve_rows(warp, frame + callee->code->row_count);
  ptx_select(machine, warp, group.frame);
  EACH_BIT(lane, group.lanes) {
    ptx_stack *stack = &warp->stacks[lane];
    uint32_t start = push_frame(stack, callee->code);
    uint64_t depth = warp->rows[group.frame + FRAME_DEPTH][lane] + signature->machine_frame;
    if (stack->top > MAX_STACK_BYTES || frame > MAX_ROWS ||
        (launch->kernel->signature.is_unbounded && depth > launch->stack_limit))
      ptx_raise(machine, PTX_ILLEGAL_ADDRESS, ptx_window(SPACE_LOCAL) + stack->top);
    for (uint32_t i = 0; i < call->argument_count && i < signature->parameter_count; i++)
      copy_slot(stack, start, signature->parameters[i], warp->rows[group.frame + FRAME_START][lane],
                call->arguments[i]);
    warp->rows[frame + FRAME_CALL][lane] = (uintptr_t)group.next;
    warp->rows[frame + FRAME_START][lane] = start;
    warp->rows[frame + FRAME_DEPTH][lane] = depth;
  }
  ptx_queue_group(warp,
                  (ptx_group){callee->code->instructions, frame, group.lanes, GROUP_READY, 0});
}

/* Removes from `*lanes`, and returns, the lanes whose value in the row equals the first lane's. */
static uint32_t take_alike(const uint64_t *row, uint32_t *lanes, uint64_t *out_value) {
  uint32_t alike = 0;
  *out_value = row[__builtin_ctz(*lanes)];
  EACH_BIT(lane, *lanes) { alike |= (uint32_t)(row[lane] == *out_value) << lane; }
  *lanes &= ~alike;
  return alike;
}

/* The linker gives a kernel the registers and stack for each function that a call through a pointer
 * may reach, and judges that by their types. So on a GPU, any other callee may overrun them. */
static bool fits_call(const ptx_symbol *callee, const ptx_call *call) {
  const ptx_signature *signature = &callee->signature;
  bool fits = call->result.size == callee->code->result.size &&
              call->argument_count == signature->parameter_count;
  for (uint32_t i = 0; fits && i < call->argument_count; i++)
    fits = call->arguments[i].size == signature->parameters[i].size ||
           !signature->parameters[i].size; /* an array of any length, for variadic arguments */
  return fits;
}

void ptx_call_function(ptx_machine *machine, ptx_group group) {
  const ptx_program *program = machine->launch->program;
  for (uint32_t rest = group.lanes; rest;) {
    uint64_t address;
    group.lanes = take_alike(ptx_row_of(machine, group.next->in[0]), &rest, &address);
    uint64_t index = (address - program->code_start) / CODE_SPACING;
    if (index >= program->function_count || address % CODE_SPACING)
      ptx_raise(machine, PTX_INVALID_PC, address);
    else if (!program->functions[index]->code)
      call_library(machine, group, program->functions[index]);
    else if (fits_call(program->functions[index], group.next->call))
      call_code(machine, group, program->functions[index]);
    else
      die("a call's prototype is not that of %s", program->functions[index]->name);
  }
}

void ptx_return(ptx_machine *machine, ptx_group group) {
  ptx_warp *warp = machine->warp;
  if (group.frame == 0) {
    ptx_exit(machine, group.lanes);
    return;
  }
  for (uint32_t rest = group.lanes; rest;) {
    uint64_t address;
    uint32_t lanes = take_alike(warp->rows[group.frame + FRAME_CALL], &rest, &address);
    const ptx_instruction *origin = (const ptx_instruction *)(uintptr_t)address;
    uint32_t frame = group.frame - origin->owner->row_count;
    EACH_BIT(lane, lanes) {
      uint64_t start = warp->rows[frame + FRAME_START][lane];
      copy_slot(&warp->stacks[lane], start, origin->call->result,
                warp->rows[group.frame + FRAME_START][lane], group.next->owner->result);
      warp->stacks[lane].top = (uint32_t)start + origin->owner->frame_size;
    }
    ptx_queue_group(warp, (ptx_group){origin + 1, frame, lanes, GROUP_READY, 0});
  }
}
