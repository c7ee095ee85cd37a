/* What the files of the pass "reductions" share. lower.c describes the pass.
 *
 * A list is an array with a pointer for each item of the clauses. A record is one block of memory
 * with a value for each item, which can be moved byte by byte. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "compiler/passes/common/ir.h"

struct reduction_item {
  /* If there is one, the list points to a descriptor of this type, whose first member points to
   * the data. flang's arrays have one, and so do C's sections of run-time length. */
  LLVMTypeRef descriptor;
  LLVMTypeRef type; /* of the data, or of one element if the length is known only at run time */
  bool has_run_time_length;
  LLVMValueRef copy;  /* the caller's entry in the list */
  LLVMValueRef bytes; /* the size of a C section of run-time length, as a value in the caller */
};

struct reduction {
  LLVMValueRef call; /* of the runtime, as the compiler wrote it */
  bool is_teams;
  LLVMValueRef list;
  LLVMValueRef combiner;    /* (list, other list) combines the other into the first */
  LLVMValueRef result_test; /* a branch to where the caller combines its copy into the original */
  struct reduction_item *items;
  unsigned count;
};

/* recognise.c. False if the call is not as clang 22 and flang 22 write it. Either way, the caller
 * frees the items. */
bool reduction_recognise(LLVMValueRef call, bool is_teams, struct reduction *out);

/* The index of the entry that `address` points to in a list, or -1. Sets *list if there is one. */
int reduction_list_index(LLVMValueRef address, LLVMValueRef *list);

/* entry.c. A function for the caller of `call` to call instead, with a body that only returns. If
 * all threads of a team will call it from their sequential code, it is marked for the link. */
LLVMValueRef reduction_add_entry(LLVMValueRef call, LLVMTypeRef type, bool is_for_team);

/* Replaces the uses of the call. `in_region` says that all threads of a parallel region call a
 * reduction across teams, each with copies of its own. Gives the size of a record. */
uint64_t reduction_call_runtime(const struct reduction *reduction, bool in_region);

/* sections.c. Gives C's sections of run-time length a descriptor, and room on the heap. */
void reduction_repair_sections(struct reduction *reduction);

/* locals.c */
void reduction_repair_locals(const struct reduction *reduction);

/* bounds.c */
void reduction_repair_bounds(const struct reduction *reduction);

/* records.c. New functions, whose contracts are in src/device/openmp/reduce.c. */
struct reduction_records {
  uint64_t size; /* a multiple of the alignment, which is at least 4 */
  unsigned alignment;
  bool uses_heap;
  LLVMValueRef save, absorb;
  LLVMValueRef restore, merge; /* only across teams */
};
struct reduction_records reduction_add_records(const struct reduction *reduction);

/* turns.c. If the items must not be moved, has each thread or team combine its own into the
 * original in turn, and gives true. The call is then unused. */
bool reduction_take_turns(const struct reduction *reduction);
