/* What the files of the reduction pass share. lower.c describes the pass.
 *
 * A "list" is an array with a pointer for each reduction item. A "record" is one block of memory
 * with a value for each item, which can be moved byte by byte. The "combiner" is the compiler's
 * function that reduces one list into another. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "compiler/passes/common/ir.h"

struct reduction_item {
  /* If not null, the list points to a descriptor of this type, whose first member points to the
   * data. flang's arrays have a descriptor, and so do C's sections of run-time length. */
  LLVMTypeRef descriptor;
  LLVMTypeRef type; /* of the data, or of one element if the length is known only at run time */
  bool has_run_time_length;
  LLVMValueRef copy;  /* the private copy, as the caller stores it in the list */
  LLVMValueRef bytes; /* the size of a C section of run-time length, as a value in the caller */
};

struct reduction {
  LLVMValueRef call; /* the compiler's original runtime call */
  bool is_teams;
  LLVMValueRef list;
  LLVMValueRef combiner;    /* (list, other list) combines the other into the first */
  LLVMValueRef result_test; /* a branch to where the caller combines its copy into the original */
  struct reduction_item *items;
  unsigned count;
};

/* Returns false if the call does not have the form that clang 22 and flang 22 write. Either way,
 * the caller frees `out->items`. (recognise.c) */
bool reduction_recognise(LLVMValueRef call, bool is_teams, struct reduction *out);

/* Returns the index of the list entry that `address` points to, and sets `*list`. Returns -1 if it
 * is not such an address. */
int reduction_list_index(LLVMValueRef address, LLVMValueRef *list);

/* Adds a function to be called in place of `call`, with a body that only returns. `is_for_team`
 * marks it for the link passes as one that all of a team's threads call from team code.
 * (wrapper.c) */
LLVMValueRef reduction_add_wrapper(LLVMValueRef call, LLVMTypeRef type, bool is_for_team);

/* Replaces the uses of the original call with a call of a new wrapper, and returns the size of a
 * record. `in_region` says that all threads of a parallel region call a reduction across teams,
 * each with its own copies. (wrapper.c) */
uint64_t reduction_call_runtime(const struct reduction *reduction, bool in_region);

/* Gives C's sections of run-time length a descriptor, and moves them to the heap. (sections.c) */
void reduction_repair_sections(struct reduction *reduction);

/* Moves misplaced allocas to the entry block of the function that uses them. (locals.c) */
void reduction_repair_locals(const struct reduction *reduction);

/* Drops `inbounds` where a section's base pointer lies before its private copy. (bounds.c) */
void reduction_repair_bounds(const struct reduction *reduction);

/* The layout of a record, and the generated functions that the device runtime calls on records. Its
 * reduction code states their contracts. (records.c) */
struct reduction_records {
  uint64_t size; /* a multiple of the alignment, which is at least 4 */
  unsigned alignment;
  bool uses_heap;
  LLVMValueRef save, absorb;
  LLVMValueRef restore, merge; /* only across teams */
};
struct reduction_records reduction_add_records(const struct reduction *reduction);

/* If the items must not be moved byte by byte, makes each thread or team combine its copies into
 * the originals one at a time, and returns true. The original call is then unused. (serial.c) */
bool reduction_serialise(const struct reduction *reduction);
