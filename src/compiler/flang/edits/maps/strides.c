/* Refuses a section with a stride in a clause that maps or moves data.
 *
 * flang lowers neither the stride nor the subscripts after it. For `a(::2)` it silently copies the
 * whole range, and for `a(1:n:2)` it prints an error and continues. The stride is not in the HLFIR,
 * so this edit looks for it in the directive's text. */
#include <string.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"
#include "compiler/flang/hlfir/refuse.h"
#include "compiler/flang/hlfir/source.h"

/* Whether a subscript, in the parentheses that start at `*at`, has a second colon and then anything
 * but 1. Moves `*at` to the closing parenthesis. */
static bool has_stride(const char **at) {
  bool found = false;
  int colons = 0;
  for (int depth = 0; **at && (depth += (**at == '(') - (**at == ')')); ++*at) {
    if (depth > 1)
      continue;
    colons = **at == ',' ? 0 : colons + (**at == ':');
    found |= **at == ':' && colons == 2 && !((*at)[1] == '1' && strchr(",)", (*at)[2]));
  }
  return found;
}

static void check_clauses(MlirOperation construct, const char *name, const char *advice) {
  const char *clauses = hlfir_directive_of(construct);
  for (MlirStringRef list; (list = hlfir_next_clause(&clauses, name)).data;)
    for (const char *at = list.data; at < list.data + list.length; at++)
      if (*at == '(' && has_stride(&at)) {
        hlfir_refuse(construct, "flang loses the stride in %s(%.*s): %s", name, (int)list.length,
                     list.data, advice);
        break;
      }
}

void lt_edit_strides(MlirOperation module) {
  static const char by_pointer[] =
      "point a pointer at the section, as in p => a(1:n:2), and update the pointer";
  struct hlfir_list constructs = hlfir_find(module, "omp.target omp.target_data " HLFIR_MOTIONS);
  HLFIR_EACH (construct, constructs) {
    check_clauses(construct, "map", "map a section without one");
    if (hlfir_is(construct, "omp.target_update")) {
      check_clauses(construct, "to", by_pointer);
      check_clauses(construct, "from", by_pointer);
    }
  }
  hlfir_list_free(&constructs);
}
