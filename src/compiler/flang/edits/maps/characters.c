/* Maps a `character` variable `tofrom` if no clause names it.
 *
 * flang treats such a variable as a scalar, which in OpenMP's sense it is not. So what the region
 * stores in it is lost, and only the first character of a variable-length string reaches the
 * device. This edit maps the variable by reference. If the region cannot change it, it is only
 * mapped `to`, because a dummy argument may stand for a constant in read-only memory. Where a
 * `defaultmap` clause covers such variables, flang's map stays. */
#include <string.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"
#include "compiler/flang/hlfir/source.h"

static bool has_default_for_aggregates(MlirOperation target) {
  const char *clauses = hlfir_directive_of(target);
  for (MlirStringRef clause; (clause = hlfir_next_clause(&clauses, "defaultmap")).data;) {
    const char *category = memchr(clause.data, ':', clause.length);
    if (!category || !strncmp(category, ":aggregate", strlen(":aggregate")) ||
        !strncmp(category, ":all)", strlen(":all)")))
      return true;
  }
  return false;
}

void lt_edit_characters(MlirOperation module) {
  struct hlfir_list targets = hlfir_find(module, "omp.target");
  HLFIR_EACH (target, targets)
    for (int i = 0; i < hlfir_operand_count(target, TARGET_MAPS); i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(target, TARGET_MAPS, i));
      unsigned flags = hlfir_map_flags(map);
      if (hlfir_kind_of(hlfir_mapped_type(map)) != HLFIR_CHARACTER ||
          hlfir_operand_count(map, MAP_POINTER_FIELD) || !(flags & HLFIR_MAP_IMPLICIT) ||
          flags & HLFIR_MAP_FROM || (!hlfir_is_by_copy(map) && has_default_for_aggregates(target)))
        continue;
      bool is_written = hlfir_may_be_written(hlfir_kernel_argument(target, TARGET_MAPS, i));
      hlfir_map_by_reference(map, flags | HLFIR_MAP_TO | (is_written ? HLFIR_MAP_FROM : 0));
    }
  hlfir_list_free(&targets);
}
