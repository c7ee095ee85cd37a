/* Checks that a command's input files provide the kernels for every target. The linker does not: it
 * builds an image from whatever code there is, and the program finds kernels missing as it runs. */
#pragma once
#include "cli/compile/request.h"
#include "cli/compile/targets.h"

/* The device code in a link's objects and static libraries. */
struct link_inputs {
  struct linked_object *objects; /* a list of those that have kernels */
  /* The object that the others are compared with: the first in the list that is outside an archive,
   * or else the first. Null if the list is empty. */
  const struct linked_object *reference;
  struct targets targets;     /* the reference's, or else the first object's outside an archive */
  struct targets all_targets; /* every target that any object has code for */
};

/* The result is empty unless the command links. Files that cannot be read are left to
 * the linker. */
struct link_inputs inputs_read(const struct request *request);

/* Exits if an object lacks the kernels for a target. Returns true if only an archive's member does,
 * since the link may leave that member out. Then call inputs_check_members after the link. */
bool inputs_check_objects(const struct link_inputs *inputs, const struct targets *targets);

/* Returns an exit status. If the link took such a member, reports that and deletes `output`. */
int inputs_check_members(const struct link_inputs *inputs, const struct targets *targets,
                         const char *output);

/* Exits if an input is the output of -E and has a target region, which would get no device code. */
void inputs_refuse_preprocessed(const struct request *request);
