/* Lets GPU code reduce an array whose shape is known only at run time.
 *
 * When it compiles for a GPU, flang stops at any such reduction, even in host code, because its own
 * reduction functions could not move the array between threads. The pass "lighter-reductions"
 * replaces those functions, so it is safe for plugin.cpp to tell flang that the target is no GPU
 * while flang lowers such a reduction.
 *
 * The private copies would then come from `malloc`, whose heap is small and whose failure flang
 * does not check. This edit allocates them with __kmpc_alloc_shared, as clang does for locals of
 * run-time size. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"

/* The regions of omp.declare_reduction. */
enum { INITIALISE = 1, CLEAN_UP = 4, FIND_DATA = 5 };

/* Returns the reduced array's type, or null unless it is an array of run-time shape. */
static MlirType array_of(MlirOperation declaration) {
  MlirAttribute element = hlfir_attribute(declaration, "byref_element_type");
  MlirType type = element.ptr ? mlirTypeAttrGetValue(element) : HLFIR_NO_TYPE;
  for (int i = 0; type.ptr && i < hlfir_rank(type); i++)
    if (hlfir_extent(type, i) < 0)
      return type;
  return HLFIR_NO_TYPE;
}

static MlirBlock block_of(MlirOperation declaration, int region) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(declaration, region));
}

/* flang puts each new declaration first in the module, and fills its regions in order. */
bool lt_is_lowering_reduced_array(MlirOperation module) {
  MlirOperation newest = mlirBlockGetFirstOperation(hlfir_body(module));
  if (!hlfir_is(newest, "omp.declare_reduction") || !array_of(newest).ptr)
    return false;
  MlirBlock last = block_of(newest, FIND_DATA);
  return !last.ptr || !mlirBlockGetTerminator(last).ptr;
}

/* Returns the array's size in bytes. The region's first argument is the address of a descriptor
 * that has the right shape. */
static MlirValue size_in(struct hlfir_place place, MlirOperation declaration, int region) {
  MlirValue descriptor =
      hlfir_build_load(place, mlirBlockGetArgument(block_of(declaration, region), 0));
  MlirValue size = hlfir_build_value(place, "fir.box_elesize", hlfir_type(place, "index"),
                                     HLFIR_VALUES(descriptor), NULL);
  for (int i = 0; i < hlfir_rank(array_of(declaration)); i++)
    size = hlfir_build_binary(place, "arith.muli", size,
                              hlfir_build_dimension(place, descriptor, i).extent);
  return hlfir_build_convert(place, hlfir_type(place, "i64"), size);
}

static void replace(MlirOperation declaration, MlirOperation operation) {
  struct hlfir_place place = hlfir_before(operation);
  MlirType pointer = hlfir_type(place, "!fir.ref<i8>");
  if (hlfir_is(operation, "fir.allocmem")) {
    MlirValue result = mlirOperationGetResult(operation, 0);
    MlirValue block = hlfir_build_call(place, "__kmpc_alloc_shared", pointer,
                                       HLFIR_VALUES(size_in(place, declaration, INITIALISE)));
    mlirValueReplaceAllUsesOfWith(result,
                                  hlfir_build_convert(place, mlirValueGetType(result), block));
  } else {
    MlirValue block = hlfir_build_convert(place, pointer, mlirOperationGetOperand(operation, 0));
    MlirValue size = size_in(place, declaration, CLEAN_UP);
    hlfir_build_call(place, "__kmpc_free_shared", HLFIR_NO_TYPE, HLFIR_VALUES(block, size));
  }
  mlirOperationDestroy(operation);
}

void lt_edit_reduced_arrays(MlirOperation module) {
  if (!hlfir_is_for_gpu(module))
    return;
  struct hlfir_list declarations = hlfir_find(module, "omp.declare_reduction");
  HLFIR_EACH (declaration, declarations) {
    if (!array_of(declaration).ptr)
      continue;
    struct hlfir_list operations = hlfir_find(declaration, "fir.allocmem fir.freemem");
    HLFIR_EACH (operation, operations)
      replace(declaration, operation);
    hlfir_list_free(&operations);
  }
  hlfir_list_free(&declarations);
}
