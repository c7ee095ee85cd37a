/* Lighter's edits of flang's HLFIR. Each has a file in edits/, which opens with flang's fault, what
 * the edit makes of the code, and why that is safe. edits.c has their order.
 *
 * flang compiles a file for the host and then for each device, and an edit sees each of those
 * modules. What it does to a `target` construct's clauses must be the same in all of them. */
#pragma once
#include <mlir-c/IR.h>

/* Runs the edits. False if one refused the code, in which case it has printed why. */
bool lt_edit_module(MlirOperation module);

/* Whether MLIR has reported an error since then. flang goes on after some of them. */
bool lt_edit_saw_errors(void);

/* Data */

/* Constructs and their clauses */
