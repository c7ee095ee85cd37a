/* The order of the edits. */
#include "compiler/flang/edits.h"

#include <mlir-c/Diagnostics.h>

#include "compiler/flang/hlfir.h"

static void (*const edits[])(MlirOperation module) = {
    /* Data */

    /* Constructs and their clauses */
    NULL,
};

static bool saw_errors;

/* Failing leaves the diagnostic to be printed as usual. */
static MlirLogicalResult note_error(MlirDiagnostic diagnostic, void *unused) {
  (void)unused;
  saw_errors |= mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticError;
  return mlirLogicalResultFailure();
}

bool lt_edit_saw_errors(void) { return saw_errors; }

bool lt_edit_module(MlirOperation module) {
  mlirContextAttachDiagnosticHandler(mlirOperationGetContext(module), note_error, NULL, NULL);
  for (size_t i = 0; edits[i] && !hlfir_refusals(); i++)
    edits[i](module);
  return !hlfir_refusals() && mlirOperationVerify(module);
}
