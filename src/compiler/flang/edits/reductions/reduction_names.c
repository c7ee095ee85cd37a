/* Refuses two different `declare reduction` directives that have the same name.
 *
 * flang keeps one combiner for each name in a file, whatever its type or scope, and never lowers
 * the others. This edit therefore compares the directives' text. */
#include <string.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/operations.h"
#include "compiler/flang/hlfir/refuse.h"
#include "compiler/flang/hlfir/source.h"

static bool declares_reduction(const char *text) {
  static const char start[] = "!$ompdeclarereduction(";
  return !strncmp(text, start, strlen(start));
}

void lt_edit_reduction_names(MlirOperation module) {
  if (hlfir_is_for_device(module))
    return;
  for (const struct hlfir_directive *later = hlfir_directives(); later; later = later->earlier)
    for (const struct hlfir_directive *other = later->earlier;
         other && declares_reduction(later->text); other = other->earlier)
      if (!strncmp(later->text, other->text, strcspn(later->text, ":") + 1) &&
          strcmp(later->text, other->text) != 0) {
        hlfir_refuse_at(
            later->line,
            "flang 22 would use the reduction of this name from line %d; give each its own name",
            other->line.number);
        break;
      }
}
