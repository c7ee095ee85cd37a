/* Checks the fences between blocks. A plain load may see another block's plain store only if that
 * block went on to a fence and then an atomic write, and this one has done an atomic read and then
 * a fence. Any thread's fence counts for its block, and any atomic for any address. */
#include "machine.h"

#include <stdlib.h>

struct ptx_write {
  uint64_t address; /* 0 in an empty slot. */
  uint64_t time;    /* 0 if the write was atomic. */
  size_t block;
};

static struct ptx_write *slot_for(const ptx_ordering *ordering, uint64_t address) {
  for (size_t at = address * 0x9e3779b97f4a7c15u >> 32;; at++) {
    struct ptx_write *slot = &ordering->writes[at & (ordering->write_capacity - 1)];
    if (!slot->address || slot->address == address)
      return slot;
  }
}

static void grow(ptx_ordering *ordering) {
  ptx_ordering old = *ordering;
  ordering->write_capacity = old.write_capacity ? 4 * old.write_capacity : 256;
  ordering->writes = must_allocate(ordering->write_capacity * sizeof *old.writes);
  for (size_t i = 0; i < old.write_capacity; i++)
    if (old.writes[i].address)
      *slot_for(ordering, old.writes[i].address) = old.writes[i];
  free(old.writes);
}

void ptx_order_block(ptx_ordering *ordering) {
  ordering->published = must_resize(ordering->published, ++ordering->blocks * sizeof(uint64_t));
  ordering->published[ordering->blocks - 1] = ordering->fenced = 0;
  ordering->has_observed = ordering->has_acquired = false;
}

void ptx_order_fence(ptx_ordering *ordering, const ptx_instruction *instruction) {
  if (instruction->releases)
    ordering->fenced = ordering->now;
  ordering->has_acquired |= instruction->acquires && ordering->has_observed;
}

bool ptx_order_access(ptx_machine *machine, const ptx_instruction *instruction, uint64_t address) {
  ptx_ordering *ordering = &machine->ordering;
  if (instruction->space == SPACE_SHARED || instruction->space == SPACE_LOCAL ||
      address >> WINDOW_SHIFT != SPACE_GLOBAL)
    return true;
  if (2 * ordering->write_count >= ordering->write_capacity)
    grow(ordering);
  struct ptx_write *write = slot_for(ordering, address);
  size_t block = ordering->blocks - 1;
  if (instruction->is_strong) {
    ordering->has_observed |= instruction->action != DO_STORE;
    ptx_order_fence(ordering, instruction);
    if (instruction->action != DO_LOAD)
      ordering->published[block] = ordering->fenced;
  } else if (instruction->action == DO_LOAD && write->time && write->block != block &&
             (write->time > ordering->published[write->block] || !ordering->has_acquired)) {
    if (machine->launch->poisons_races)
      return false;
    die("kernel %s: %s at %#llx reads what another block wrote, and the %s has no fence",
        machine->launch->kernel->name, instruction->opcode, (unsigned long long)address,
        write->time > ordering->published[write->block] ? "writer" : "reader");
  }
  if (instruction->action != DO_LOAD) {
    ordering->write_count += !write->address;
    *write = (struct ptx_write){address, instruction->is_strong ? 0 : ++ordering->now, block};
  }
  return true;
}
