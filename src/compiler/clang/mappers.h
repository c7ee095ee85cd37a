// Applies the mappers of a struct's members, wherever the struct is mapped or updated.
#pragma once
#include <clang/AST/DeclOpenMP.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace lighter {

// Tracks the default mappers that are in scope. The caller visits declarations in source order.
struct Mappers {
  void declare(clang::OMPDeclareMapperDecl *mapper);

  // Forgets a block's own mappers, given the size that `defaults` had at its start.
  void leaveBlock(size_t count_before);

  // Repairs the clauses of a construct, or of a mapper. `enclosing` is the function or class that
  // contains it. A second call does nothing.
  void apply(clang::OMPChildren *directive, const clang::DeclContext *enclosing);

  llvm::SmallVector<clang::OMPDeclareMapperDecl *> defaults;
  llvm::SmallPtrSet<clang::OMPChildren *, 1> repaired;
};

// A device never runs a mapper. clang builds it there all the same, and crashes if it uses another
// mapper. So this empties its clauses.
void dropClauses(clang::OMPDeclareMapperDecl *mapper);

} // namespace lighter
