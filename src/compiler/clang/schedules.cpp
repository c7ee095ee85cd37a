// Makes a loop's `schedule(static)` clause reach a GPU's runtime.
//
// clang passes `schedule(static, 1)` just as it passes its default. The repair adds the `monotonic`
// modifier, which a static schedule implies, so that the pass static_chunks.c can tell them apart.
//
// A `doacross` loop can run on several threads only if they ask the runtime for each chunk, which
// they never do with a static schedule. The repair calls the schedule `auto`, for which they do.
// The runtime deals those chunks statically, and takes a chunk size of 0 to mean one block each.
#include "compiler/clang/ast.h"

namespace lighter {

void repairStaticSchedule(OMPLoopDirective *loop) {
  auto *schedule = const_cast<OMPScheduleClause *>(loop->getSingleClause<OMPScheduleClause>());
  if (!schedule || schedule->getScheduleKind() != OMPC_SCHEDULE_static)
    return;
  const auto *ordered = loop->getSingleClause<OMPOrderedClause>();
  if (ordered && ordered->getNumForLoops()) {
    const ASTContext &context =
        loop->getInnermostCapturedStmt()->getCapturedDecl()->getASTContext();
    schedule->setScheduleKind(OMPC_SCHEDULE_auto);
    if (!schedule->getChunkSize())
      schedule->setChunkSize(IntegerLiteral::Create(
          context, llvm::APInt(context.getIntWidth(context.IntTy), 0), context.IntTy, {}));
  } else if (!ordered && schedule->getChunkSize() &&
             schedule->getFirstScheduleModifier() == OMPC_SCHEDULE_MODIFIER_unknown) {
    schedule->setFirstScheduleModifier(OMPC_SCHEDULE_MODIFIER_monotonic);
  }
}

} // namespace lighter
