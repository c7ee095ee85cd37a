/* Removes file names and variable names from a program that was built without -g.
 *
 * clang.cfg makes clang track source locations, so that a pass can say where the code that it
 * refuses is. The locations themselves reach no object file. But clang then also passes the runtime
 * a description of each construct and each map. This pass restores what clang would otherwise have
 * written. */
#include <string.h>

#include "compiler/passes/common/source.h"
#include "compiler/passes/passes.h"

enum { IDENT_LENGTH = 3, IDENT_FIELDS = 5 };

/* llvm-c has no accessor for a compile unit's emission kind, so this reads the unit's printed
 * form. */
static bool only_tracks_locations(LLVMModuleRef module) {
  static const char units[] = "llvm.dbg.cu";
  LLVMValueRef unit;
  if (LLVMGetNamedMetadataNumOperands(module, units) != 1)
    return false;
  LLVMGetNamedMetadataOperands(module, units, &unit);
  char *text = LLVMPrintValueToString(unit);
  bool only_tracks = strstr(text, "emissionKind: NoDebug");
  LLVMDisposeMessage(text);
  return only_tracks;
}

/* Each of clang's descriptions is an unnamed string that starts with ";" and ends with ";;". */
static bool is_description(LLVMValueRef global) {
  const char *text = *ir_name(global) ? NULL : ir_string(global);
  return text && *text == ';' && strlen(text) > 2 && !strcmp(text + strlen(text) - 2, ";;");
}

static void set_length(LLVMValueRef ident, size_t length) {
  LLVMValueRef old = LLVMGetInitializer(ident), fields[IDENT_FIELDS];
  for (unsigned i = 0; i < IDENT_FIELDS; i++)
    fields[i] = LLVMGetOperand(old, i);
  fields[IDENT_LENGTH] = LLVMConstInt(LLVMTypeOf(fields[IDENT_LENGTH]), length, false);
  LLVMSetInitializer(ident, LLVMConstNamedStruct(LLVMTypeOf(old), fields, IDENT_FIELDS));
}

void lt_strip_locations(LLVMModuleRef module) {
  static const char unknown[] = ";unknown;unknown;0;0;;";
  struct ir_list idents = {0}, texts = {0}, names = {0};
  IR_EACH_GLOBAL (global, module)
    if (ir_location_of_ident(global).line)
      ir_list_add(&idents, global);
    else if (is_description(global))
      ir_list_add(&texts, global);
    else if (ir_name_starts(global, ".offload_mapnames"))
      ir_list_add(&names, global);
  if (idents.count && only_tracks_locations(module)) {
    IR_EACH (ident, idents)
      set_length(ident, strlen(unknown));
    IR_EACH (array, names) {
      LLVMReplaceAllUsesWith(array, LLVMConstNull(LLVMTypeOf(array)));
      LLVMDeleteGlobal(array);
    }
    LLVMValueRef replacement =
        ir_add_constant(module, LLVMConstStringInContext2(LLVMGetModuleContext(module), unknown,
                                                          strlen(unknown), false));
    IR_EACH (text, texts) {
      LLVMReplaceAllUsesWith(text, LLVMConstPointerCast(replacement, LLVMTypeOf(text)));
      LLVMDeleteGlobal(text);
    }
  }
  ir_list_free(&names);
  ir_list_free(&texts);
  ir_list_free(&idents);
}
