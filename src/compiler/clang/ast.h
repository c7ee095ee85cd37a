// What the repairs of clang's syntax tree share.
#pragma once
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/Signals.h>

namespace lighter {

using namespace clang;

[[noreturn]] inline void refuse(const ASTContext &context, SourceLocation where,
                                const llvm::Twine &message) {
  PresumedLoc place = context.getSourceManager().getPresumedLoc(where);
  llvm::errs() << "lighter: error: " << place.getFilename() << ":" << place.getLine() << ": "
               << message << "\n";
  llvm::sys::RunInterruptHandlers(); // which remove the unfinished output
  exit(1);
}

// The variable, if the expression names a global one.
inline VarDecl *globalOf(Stmt *expression) {
  auto *reference = dyn_cast_or_null<DeclRefExpr>(expression);
  auto *variable = reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
  return variable && variable->hasGlobalStorage() ? variable : nullptr;
}

inline Expr *converted(ASTContext &context, Expr *from, QualType to, CastKind how,
                       ExprValueKind kind = VK_PRValue) {
  return ImplicitCastExpr::Create(context, to, how, from, nullptr, kind, FPOptionsOverride());
}

// captures.cpp

// Takes a construct that launches a kernel.
void repairCaptures(OMPExecutableDirective *target);

// On a combined construct, clang does not capture the variables in a `linear` clause's step.
void refuseLostSteps(const OMPLoopDirective *loop);

void captureFlagsAsBytes(const CapturedStmt *region);

// dereferences.cpp

void respellDereferences(const ASTContext &context, llvm::ArrayRef<OMPClause *> clauses);

// empty_nests.cpp

void skipEmptyNest(OMPLoopDirective *loop);

// last_counters.cpp

void recountDependentLoops(OMPLoopDirective *nest);

// private_globals.cpp

void passOnPrivateGlobals(OMPExecutableDirective *directive);

// global_addresses.cpp

// Whether the variable is `declare target link`.
bool isLinked(const VarDecl *variable);

// Takes a function's body, or a directive that is inside no other.
void keepAddressesUnfolded(Stmt *code);

} // namespace lighter
