// The repairs of clang's syntax tree, which plugin.cpp applies, and the helpers that they share.
// They run on the compiler's thread, and edit the tree in place. The ASTContext owns every node,
// including new ones.
#pragma once
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/Signals.h>

namespace lighter {

using namespace clang;

// Reports an error in the user's code, with its file and line, and ends the compiler.
[[noreturn]] inline void refuse(const ASTContext &context, SourceLocation where,
                                const llvm::Twine &message) {
  PresumedLoc place = context.getSourceManager().getPresumedLoc(where);
  llvm::errs() << "lighter: error: " << place.getFilename() << ":" << place.getLine() << ": "
               << message << "\n";
  llvm::sys::RunInterruptHandlers(); // removes unfinished output files
  exit(1);
}

// Returns the global variable that the expression names, or null. `expression` may be null.
inline VarDecl *globalOf(Stmt *expression) {
  auto *reference = dyn_cast_or_null<DeclRefExpr>(expression);
  auto *variable = reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
  return variable && variable->hasGlobalStorage() ? variable : nullptr;
}

inline Expr *implicitCast(ASTContext &context, Expr *from, QualType to, CastKind how,
                          ExprValueKind kind = VK_PRValue) {
  return ImplicitCastExpr::Create(context, to, how, from, nullptr, kind, FPOptionsOverride());
}

// captures.cpp

// `target` is a construct that launches a kernel.
void repairTargetCaptures(OMPExecutableDirective *target);

// On a combined construct, clang does not capture the variables in a `linear` clause's step.
void refuseUncapturedSteps(const OMPLoopDirective *loop);

void captureBoolsAsBytes(const CapturedStmt *region);

// dereferences.cpp

void rewriteDereferences(const ASTContext &context, llvm::ArrayRef<OMPClause *> clauses);

// empty_nests.cpp

void skipEmptyNest(OMPLoopDirective *loop);

// last_counters.cpp

void repairFinalCounters(OMPLoopDirective *nest);

// schedules.cpp

void repairStaticSchedule(OMPLoopDirective *loop);

// reductions.cpp
// Call it only once for each clause.
void repairReduction(OMPExecutableDirective *directive, OMPReductionClause *clause, bool is_device,
                     bool is_gpu);

// private_globals.cpp

void propagatePrivateGlobals(OMPExecutableDirective *directive);

// global_addresses.cpp

// Whether the variable is `declare target link`.
bool isDeclareTargetLink(const VarDecl *variable);

// `code` is a function's body, or an outermost directive.
void keepAddressesUnfolded(Stmt *code);

} // namespace lighter
