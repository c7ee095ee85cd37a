/* Implements escape analysis by tracking a local's address forwards with a work list: through
 * arithmetic, into callees and back, and into and out of other locals. The compilers pass most
 * addresses through other locals, in structs, lambdas and descriptors. */
#include "compiler/passes/teams/escape.h"

#include <stdint.h>
#include <stdlib.h>

/* Past any of these limits the address counts as escaped, which bounds the time spent on one
 * local. */
enum { MAX_ITEMS = 1 << 14, MAX_PATHS = 256, MAX_FRAMES = 1024, MAX_PATH_LENGTH = 8 };

#define ANY_OFFSET INT64_MIN

/* How to get from a value to the local. Path 0 means that the value points into the local. Any
 * other path means that, at `offset` from where the value points, there is a pointer whose path is
 * `rest`. */
struct path {
  int64_t offset;
  unsigned rest, length;
};

/* A call that the search has entered. Frame 0 is the local's own function. */
struct frame {
  LLVMValueRef call, function;
  unsigned caller;
};

/* An entry of the work list: a value whose uses are to be visited. */
struct item {
  LLVMValueRef value;
  unsigned path, frame;
  size_t earlier; /* 1 + the index of the previous item with this value, or 0 */
};

struct search {
  const struct call_graph *graph;
  LLVMTargetDataRef layout;
  LLVMValueRef local;
  struct escape found;
  struct ir_map latest; /* from a value to 1 + the index of its last item */
  size_t item_count;
  unsigned path_count, frame_count;
  struct item items[MAX_ITEMS];
  struct path paths[MAX_PATHS];
  struct frame frames[MAX_FRAMES];
};

static void mark_escaped(struct search *search) { search->found.is_escaped = true; }

static void track(struct search *search, LLVMValueRef value, unsigned path, unsigned frame) {
  size_t latest = ir_map_get(&search->latest, value);
  for (size_t at = latest; at; at = search->items[at - 1].earlier)
    if (search->items[at - 1].path == path && search->items[at - 1].frame == frame)
      return;
  if (search->item_count == MAX_ITEMS) {
    mark_escaped(search);
    return;
  }
  search->items[search->item_count++] = (struct item){value, path, frame, latest};
  ir_map_set(&search->latest, value, search->item_count);
}

static unsigned path_through(struct search *search, int64_t offset, unsigned rest) {
  for (unsigned i = 1; i < search->path_count; i++)
    if (search->paths[i].offset == offset && search->paths[i].rest == rest)
      return i;
  unsigned length = search->paths[rest].length + 1;
  if (search->path_count == MAX_PATHS || length > MAX_PATH_LENGTH) {
    mark_escaped(search);
    return 0;
  }
  search->paths[search->path_count] = (struct path){offset, rest, length};
  return search->path_count++;
}

static int64_t sum(int64_t a, int64_t b) {
  return a == ANY_OFFSET || b == ANY_OFFSET ? ANY_OFFSET : (int64_t)((uint64_t)a + (uint64_t)b);
}

/* Returns the path for a pointer that lies `distance` bytes further on. */
static unsigned path_moved(struct search *search, unsigned path, int64_t distance) {
  int64_t offset = sum(search->paths[path].offset, distance == ANY_OFFSET ? distance : -distance);
  return path ? path_through(search, offset, search->paths[path].rest) : 0;
}

static int64_t offset_of(const struct search *search, LLVMValueRef element_pointer) {
  LLVMTypeRef type = LLVMGetGEPSourceElementType(element_pointer);
  uint64_t offset = 0;
  for (int i = 1; i < LLVMGetNumOperands(element_pointer); i++) {
    LLVMValueRef operand = LLVMGetOperand(element_pointer, (unsigned)i);
    if (!LLVMIsAConstantInt(operand))
      return ANY_OFFSET;
    uint64_t index = (uint64_t)LLVMConstIntGetSExtValue(operand);
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      offset += LLVMOffsetOfElement(search->layout, type, (unsigned)index);
      type = LLVMStructGetTypeAtIndex(type, (unsigned)index);
    } else {
      type = i > 1 ? LLVMGetElementType(type) : type;
      offset += index * LLVMABISizeOfType(search->layout, type);
    }
  }
  return (int64_t)offset;
}

/* Sets `*stored` to the only value that is stored in a local. Returns false if there are two
 * stores, or any use but loads and stores to it. */
static bool find_only_store(LLVMValueRef pointer, LLVMValueRef *stored) {
  IR_EACH_USE (use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer && !*stored)
      *stored = LLVMGetOperand(user, 0);
    else if (LLVMIsAAddrSpaceCastInst(user) ? !find_only_store(user, stored)
                                            : !LLVMIsALoadInst(user))
      return false;
  }
  return true;
}

/* Unoptimised code keeps each parameter in a local, and loads it for each use. */
static LLVMValueRef only_value_loaded(LLVMValueRef visit_load) {
  LLVMValueRef slot = LLVMIsAAllocaInst(ir_strip_casts(LLVMGetOperand(visit_load, 0))),
               stored = NULL;
  return slot && find_only_store(slot, &stored) ? stored : NULL;
}

static LLVMValueRef argument_for(const struct search *search, LLVMValueRef parameter,
                                 const struct frame *frame) {
  if (!frame->call || call_graph_is_recursive(search->graph, frame->function))
    return NULL;
  if (runtime_is_loop(call_target(frame->call)))
    return LLVMGetOperand(frame->call, 2);
  unsigned index = 0;
  while (LLVMGetParam(frame->function, index) != parameter)
    index++;
  return ir_argument_attribute(frame->call, index, "byval") ? NULL
                                                            : LLVMGetOperand(frame->call, index);
}

/* Handles a store, at `offset` from `address`, of a pointer with that path. It traces `address`
 * back to a local and tracks that local too. If there is none, the address has escaped. */
static void visit_store(struct search *search, LLVMValueRef address, int64_t offset, unsigned path,
                        unsigned frame) {
  enum { MAX_STEPS = 64 };
  for (unsigned step = 0; address && !LLVMIsAAllocaInst(address) && step < MAX_STEPS; step++) {
    if (LLVMIsAGetElementPtrInst(address)) {
      offset = sum(offset, offset_of(search, address));
      address = LLVMGetOperand(address, 0);
    } else if (LLVMIsAAddrSpaceCastInst(address)) {
      address = LLVMGetOperand(address, 0);
    } else if (LLVMIsAArgument(address)) {
      address = argument_for(search, address, &search->frames[frame]);
      frame = search->frames[frame].caller;
    } else {
      address = LLVMIsALoadInst(address) ? only_value_loaded(address) : NULL;
    }
  }
  if (!address || !LLVMIsAAllocaInst(address)) {
    mark_escaped(search);
    return;
  }
  ir_list_add(&search->found.holders, address);
  track(search, address, path_through(search, offset, path), frame);
}

static bool may_hold_address(const struct search *search, LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMIntegerTypeKind)
    return LLVMSizeOfTypeInBits(search->layout, type) >= 64;
  return kind == LLVMPointerTypeKind || kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind ||
         kind == LLVMVectorTypeKind;
}

static void visit_load(struct search *search, struct item item, LLVMValueRef result) {
  struct path path = search->paths[item.path];
  LLVMTypeRef type = LLVMTypeOf(result);
  if (item.path && may_hold_address(search, type) &&
      (path.offset == ANY_OFFSET ||
       (path.offset >= 0 && (uint64_t)path.offset < LLVMStoreSizeOfType(search->layout, type))))
    track(search, result, path.rest, item.frame);
}

static bool is_direct_address(const struct search *search, struct item item) {
  return !item.frame && ir_underlying_object(item.value) == search->local;
}

static void visit_write(struct search *search, struct item item) {
  search->found.is_written_indirectly |= !item.path && !is_direct_address(search, item);
}

/* Tracks an argument into the callee. A recursive call reuses the function's existing frame. */
static void enter_callee(struct search *search, struct item item, LLVMValueRef call,
                         LLVMValueRef function, unsigned index) {
  unsigned frame = item.frame;
  while (frame && search->frames[frame].function != function)
    frame = search->frames[frame].caller;
  if (frame && may_hold_address(search, LLVMTypeOf(call)))
    mark_escaped(search);
  for (unsigned i = 1; !frame && i < search->frame_count; i++)
    if (search->frames[i].call == call && search->frames[i].caller == item.frame)
      frame = i;
  if (!frame && search->frame_count == MAX_FRAMES) {
    mark_escaped(search);
    return;
  }
  if (!frame) {
    frame = search->frame_count++;
    search->frames[frame] = (struct frame){call, function, item.frame};
  }
  track(search, LLVMGetParam(function, index), item.path, frame);
}

/* Handles a callee that uses the pointer only on the calling thread, and may return it. */
static void visit_opaque_call(struct search *search, struct item item, LLVMValueRef call) {
  search->found.is_passed |= !item.frame;
  search->found.is_written_indirectly = true;
  if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMPointerTypeKind)
    track(search, call, path_moved(search, item.path, ANY_OFFSET), item.frame);
}

static void visit_intrinsic(struct search *search, struct item item, LLVMValueRef call,
                            unsigned index) {
  struct path path = search->paths[item.path];
  if (LLVMIsAMemIntrinsic(call)) {
    if (index == 0)
      visit_write(search, item);
    else if (index == 1 && item.path)
      visit_store(search, LLVMGetOperand(call, 0), path.offset, path.rest, item.frame);
  } else if (ir_is_hint(call) || !ir_call_may_write(call)) {
    if (may_hold_address(search, LLVMTypeOf(call)))
      track(search, call, path_moved(search, item.path, ANY_OFFSET), item.frame);
  } else {
    visit_opaque_call(search, item, call);
  }
}

static bool is_not_captured(LLVMValueRef call, unsigned index) {
  LLVMAttributeRef captures = ir_argument_attribute(call, index, "captures");
  return captures && !LLVMGetEnumAttributeValue(captures);
}

/* A reduction across teams only reads the list of its variables' addresses, on thread 0. */
static bool is_reduction_list(const struct search *search, struct item item, LLVMValueRef callee) {
  LLVMTypeRef type = LLVMGetAllocatedType(search->local);
  return runtime_is_teams_reduction(callee) && !item.path &&
         LLVMGetTypeKind(type) == LLVMArrayTypeKind &&
         LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMPointerTypeKind;
}

static void visit_call(struct search *search, struct item item, LLVMValueRef call, unsigned index) {
  LLVMValueRef callee = call_target(call);
  if (!callee) {
    mark_escaped(search);
    return;
  }
  if (index == 0 && is_reduction_list(search, item, callee))
    return;
  bool leads_to_region = call_graph_traits_of_call(search->graph, call) & CALL_STARTS_REGION;
  if (LLVMGetIntrinsicID(callee)) {
    visit_intrinsic(search, item, call, index);
  } else if (runtime_is_uniform(callee)) {
    visit_write(search, item);
  } else if (runtime_is_loop(callee) && LLVMIsAFunction(LLVMGetOperand(call, 1))) {
    search->found.is_passed |= !item.frame;
    if (index == 2)
      enter_callee(search, item, call, LLVMGetOperand(call, 1), 1);
  } else if (runtime_is_entry_point(callee) || LLVMIsDeclaration(callee) ||
             index >= LLVMCountParams(callee)) {
    search->found.is_escaped |= leads_to_region;
    visit_opaque_call(search, item, call);
  } else {
    search->found.is_seen_by_region |= is_region(callee);
    search->found.is_passed |= !item.frame && !is_region(callee);
    if (item.path || leads_to_region || !is_not_captured(call, index))
      enter_callee(search, item, call, callee, index);
    else if (!ir_argument_attribute(call, index, "readonly") &&
             !ir_argument_attribute(call, index, "readnone"))
      search->found.is_written_indirectly = true;
  }
}

static void visit_use(struct search *search, struct item item, LLVMValueRef user, unsigned index) {
  const struct frame *frame = &search->frames[item.frame];
  switch (LLVMGetInstructionOpcode(user)) {
  case LLVMICmp:
  case LLVMSwitch:
    break;
  case LLVMLoad:
    visit_load(search, item, user);
    break;
  case LLVMStore:
    if (index == 1)
      visit_write(search, item);
    else
      visit_store(search, LLVMGetOperand(user, 1),
                  LLVMGetTypeKind(LLVMTypeOf(item.value)) == LLVMPointerTypeKind ? 0 : ANY_OFFSET,
                  item.path, item.frame);
    break;
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    search->found.is_escaped |= index > 0;
    search->found.is_written_indirectly |= !item.path;
    visit_load(search, item, user);
    break;
  case LLVMCall:
    if (index < LLVMGetNumArgOperands(user))
      visit_call(search, item, user, index);
    break;
  case LLVMRet:
    if (frame->call)
      track(search, frame->call, item.path, frame->caller);
    break;
  case LLVMGetElementPtr:
    track(search, user, path_moved(search, item.path, index ? ANY_OFFSET : offset_of(search, user)),
          item.frame);
    break;
  case LLVMAddrSpaceCast:
  case LLVMFreeze:
    track(search, user, item.path, item.frame);
    break;
  case LLVMSub: /* the distance between two addresses is none itself */
    if (index == 0 && !LLVMIsAPtrToIntInst(LLVMGetOperand(user, 1)))
      track(search, user, path_moved(search, item.path, ANY_OFFSET), item.frame);
    break;
  default:
    if (may_hold_address(search, LLVMTypeOf(user)))
      track(search, user, path_moved(search, item.path, ANY_OFFSET), item.frame);
  }
}

struct escape escape_analyse(const struct call_graph *graph, LLVMValueRef alloca) {
  struct search *search = ir_allocate(1, sizeof *search);
  search->graph = graph;
  search->layout = ir_layout_of(alloca);
  search->local = alloca;
  search->path_count = search->frame_count = 1;
  track(search, alloca, 0, 0);
  for (size_t next = 0; next < search->item_count && !search->found.is_escaped; next++) {
    struct item item = search->items[next];
    IR_EACH_USE (use, item.value)
      visit_use(search, item, LLVMGetUser(use), ir_operand_index(use));
  }
  struct escape found = search->found;
  ir_map_free(&search->latest);
  free(search);
  return found;
}
