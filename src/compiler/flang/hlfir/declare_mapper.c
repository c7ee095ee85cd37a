/* Implements the part of maps.h that creates mappers, and that tells the mappers that flang
 * generates from those that the user declares. */
#include <stdio.h>
#include <stdlib.h>

#include "compiler/flang/hlfir/maps.h"

MlirOperation hlfir_build_mapper(MlirOperation map, const char *name, MlirType type) {
  struct hlfir_place place = hlfir_at_start(hlfir_enclosing(map, "builtin.module"));
  place.location = mlirOperationGetLocation(map);
  MlirOperation mapper =
      hlfir_build_with_regions(place, "omp.declare_mapper", HLFIR_NO_VALUES, NULL, 1);
  hlfir_set_attribute(
      mapper, "sym_name",
      mlirStringAttrGet(mlirOperationGetContext(map), mlirStringRefCreateFromCString(name)));
  hlfir_set_attribute(mapper, "type", mlirTypeAttrGet(type));
  mlirBlockAddArgument(hlfir_body(mapper), hlfir_reference_to(type), place.location);
  return mapper;
}

/* In a mapper that flang generates, the mapped variable has no name. */
bool hlfir_is_generated_mapper(MlirOperation mapper) {
  MlirOperation first = mlirBlockGetFirstOperation(hlfir_body(mapper));
  return hlfir_is(first, "hlfir.declare") && !hlfir_string_attribute(first, "uniq_name").length;
}

void hlfir_set_mapper(MlirOperation map, MlirStringRef name) {
  hlfir_set_attribute(map, "mapper_id",
                      mlirFlatSymbolRefAttrGet(mlirOperationGetContext(map), name));
}

void hlfir_use_placeholder(MlirOperation map, const char *prefix, MlirStringRef mapper,
                           bool calls_mapper) {
  char *name;
  if (asprintf(&name, "%s%.*s", prefix, (int)mapper.length, mapper.data) < 0)
    abort();
  MlirStringRef symbol = mlirStringRefCreateFromCString(name);
  if (!hlfir_symbol(hlfir_enclosing(map, "builtin.module"), symbol).ptr) {
    MlirType type = hlfir_element_type(mlirValueGetType(hlfir_mapped_variable(map)));
    if (mlirTypeIsANone(type)) /* `class(*)` */
      type = hlfir_type(hlfir_before(map), "!fir.type<lighter_any{byte:i8}>");
    struct hlfir_place place = hlfir_at_start(hlfir_build_mapper(map, name, type));
    MlirOperation whole =
        hlfir_build_map(place, mlirBlockGetArgument(place.block, 0), HLFIR_MAP_TO | HLFIR_MAP_FROM);
    if (calls_mapper)
      hlfir_set_mapper(whole, mapper);
    hlfir_build(place, "omp.declare_mapper.info", HLFIR_NO_TYPE,
                HLFIR_VALUES(mlirOperationGetResult(whole, 0)), NULL);
  }
  hlfir_set_mapper(map, symbol);
  free(name);
}
