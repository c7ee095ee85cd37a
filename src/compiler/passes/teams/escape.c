/* Follows a local's address forwards: through arithmetic, into callees and back, and into and out
 * of other locals. The compilers pass most addresses that way, in structs, lambdas and descriptors.
 */
#include "compiler/passes/teams/escape.h"

#include <stdint.h>
#include <stdlib.h>

/* Past any of these limits the address counts as published, so the time for one local is bounded.
 */
enum { MOST_LEADS = 1 << 14, MOST_PATHS = 256, MOST_FRAMES = 1024, LONGEST_PATH = 8 };

#define ANY_OFFSET INT64_MIN

/* How a value leads to the local. Path 0 is that it points into it. Any other is that, at `offset`
 * from where it points, there is a pointer with the path `rest`. */
struct path {
  int64_t offset;
  unsigned rest, length;
};

/* A call that the search has entered. Frame 0 is the local's own function. */
struct frame {
  LLVMValueRef call, function;
  unsigned caller;
};

/* A value whose uses are to be looked at. */
struct lead {
  LLVMValueRef value;
  unsigned path, frame;
  size_t earlier; /* 1 + the index of the last lead with this value, or 0 */
};

struct search {
  const struct call_graph *graph;
  LLVMTargetDataRef layout;
  LLVMValueRef local;
  struct escape found;
  struct ir_map latest; /* from a value to 1 + the index of its last lead */
  size_t lead_count;
  unsigned path_count, frame_count;
  struct lead leads[MOST_LEADS];
  struct path paths[MOST_PATHS];
  struct frame frames[MOST_FRAMES];
};

static void publish(struct search *search) { search->found.is_published = true; }

static void follow(struct search *search, LLVMValueRef value, unsigned path, unsigned frame) {
  size_t latest = ir_map_get(&search->latest, value);
  for (size_t at = latest; at; at = search->leads[at - 1].earlier)
    if (search->leads[at - 1].path == path && search->leads[at - 1].frame == frame)
      return;
  if (search->lead_count == MOST_LEADS) {
    publish(search);
    return;
  }
  search->leads[search->lead_count++] = (struct lead){value, path, frame, latest};
  ir_map_set(&search->latest, value, search->lead_count);
}

static unsigned path_through(struct search *search, int64_t offset, unsigned rest) {
  for (unsigned i = 1; i < search->path_count; i++)
    if (search->paths[i].offset == offset && search->paths[i].rest == rest)
      return i;
  unsigned length = search->paths[rest].length + 1;
  if (search->path_count == MOST_PATHS || length > LONGEST_PATH) {
    publish(search);
    return 0;
  }
  search->paths[search->path_count] = (struct path){offset, rest, length};
  return search->path_count++;
}

static int64_t sum(int64_t a, int64_t b) {
  return a == ANY_OFFSET || b == ANY_OFFSET ? ANY_OFFSET : (int64_t)((uint64_t)a + (uint64_t)b);
}

/* The path from a pointer that lies `distance` bytes further on. */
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

/* False if the local is used other than by loads and by stores to it, or has two of those. */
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
static LLVMValueRef only_value_loaded(LLVMValueRef load) {
  LLVMValueRef slot = LLVMIsAAllocaInst(ir_strip_casts(LLVMGetOperand(load, 0))), stored = NULL;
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

/* A pointer with that path is stored at `offset` from `address`. Works back to the local there. */
static void store(struct search *search, LLVMValueRef address, int64_t offset, unsigned path,
                  unsigned frame) {
  enum { MOST_STEPS = 64 };
  for (unsigned step = 0; address && !LLVMIsAAllocaInst(address) && step < MOST_STEPS; step++) {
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
    publish(search);
    return;
  }
  ir_list_add(&search->found.holders, address);
  follow(search, address, path_through(search, offset, path), frame);
}

static bool may_hold_address(const struct search *search, LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMIntegerTypeKind)
    return LLVMSizeOfTypeInBits(search->layout, type) >= 64;
  return kind == LLVMPointerTypeKind || kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind ||
         kind == LLVMVectorTypeKind;
}

static void load(struct search *search, struct lead lead, LLVMValueRef result) {
  struct path path = search->paths[lead.path];
  LLVMTypeRef type = LLVMTypeOf(result);
  if (lead.path && may_hold_address(search, type) &&
      (path.offset == ANY_OFFSET ||
       (path.offset >= 0 && (uint64_t)path.offset < LLVMStoreSizeOfType(search->layout, type))))
    follow(search, result, path.rest, lead.frame);
}

static bool names_local(const struct search *search, struct lead lead) {
  return !lead.frame && ir_underlying_object(lead.value) == search->local;
}

static void write(struct search *search, struct lead lead) {
  search->found.is_written_blindly |= !lead.path && !names_local(search, lead);
}

/* A recursive call goes on in the frame that the function has already. */
static void enter(struct search *search, struct lead lead, LLVMValueRef call, LLVMValueRef function,
                  unsigned index) {
  unsigned frame = lead.frame;
  while (frame && search->frames[frame].function != function)
    frame = search->frames[frame].caller;
  if (frame && may_hold_address(search, LLVMTypeOf(call)))
    publish(search);
  for (unsigned i = 1; !frame && i < search->frame_count; i++)
    if (search->frames[i].call == call && search->frames[i].caller == lead.frame)
      frame = i;
  if (!frame && search->frame_count == MOST_FRAMES) {
    publish(search);
    return;
  }
  if (!frame) {
    frame = search->frame_count++;
    search->frames[frame] = (struct frame){call, function, lead.frame};
  }
  follow(search, LLVMGetParam(function, index), lead.path, frame);
}

/* For a callee that uses the pointer on the calling thread, and may return it. */
static void lend(struct search *search, struct lead lead, LLVMValueRef call) {
  search->found.is_passed |= !lead.frame;
  search->found.is_written_blindly = true;
  if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMPointerTypeKind)
    follow(search, call, path_moved(search, lead.path, ANY_OFFSET), lead.frame);
}

static void use_in_intrinsic(struct search *search, struct lead lead, LLVMValueRef call,
                             unsigned index) {
  struct path path = search->paths[lead.path];
  if (LLVMIsAMemIntrinsic(call)) {
    if (index == 0)
      write(search, lead);
    else if (index == 1 && lead.path)
      store(search, LLVMGetOperand(call, 0), path.offset, path.rest, lead.frame);
  } else if (ir_is_hint(call) || !ir_call_may_write(call)) {
    if (may_hold_address(search, LLVMTypeOf(call)))
      follow(search, call, path_moved(search, lead.path, ANY_OFFSET), lead.frame);
  } else {
    lend(search, lead, call);
  }
}

static bool keeps_no_copy(LLVMValueRef call, unsigned index) {
  LLVMAttributeRef captures = ir_argument_attribute(call, index, "captures");
  return captures && !LLVMGetEnumAttributeValue(captures);
}

/* A reduction across teams only reads the list of its variables' addresses, on thread 0. */
static bool is_reduction_list(const struct search *search, struct lead lead, LLVMValueRef callee) {
  LLVMTypeRef type = LLVMGetAllocatedType(search->local);
  return runtime_is_teams_reduction(callee) && !lead.path &&
         LLVMGetTypeKind(type) == LLVMArrayTypeKind &&
         LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMPointerTypeKind;
}

static void use_in_call(struct search *search, struct lead lead, LLVMValueRef call,
                        unsigned index) {
  LLVMValueRef callee = call_target(call);
  if (!callee) {
    publish(search);
    return;
  }
  if (index == 0 && is_reduction_list(search, lead, callee))
    return;
  bool leads_to_region = call_graph_traits_of_call(search->graph, call) & CALL_STARTS_REGION;
  if (LLVMGetIntrinsicID(callee)) {
    use_in_intrinsic(search, lead, call, index);
  } else if (runtime_is_uniform(callee)) {
    write(search, lead);
  } else if (runtime_is_loop(callee) && LLVMIsAFunction(LLVMGetOperand(call, 1))) {
    search->found.is_passed |= !lead.frame;
    if (index == 2)
      enter(search, lead, call, LLVMGetOperand(call, 1), 1);
  } else if (runtime_is_entry_point(callee) || LLVMIsDeclaration(callee) ||
             index >= LLVMCountParams(callee)) {
    search->found.is_published |= leads_to_region;
    lend(search, lead, call);
  } else {
    search->found.is_seen_by_region |= is_region(callee);
    search->found.is_passed |= !lead.frame && !is_region(callee);
    if (lead.path || leads_to_region || !keeps_no_copy(call, index))
      enter(search, lead, call, callee, index);
    else if (!ir_argument_attribute(call, index, "readonly") &&
             !ir_argument_attribute(call, index, "readnone"))
      search->found.is_written_blindly = true;
  }
}

static void use_as_operand(struct search *search, struct lead lead, LLVMValueRef user,
                           unsigned index) {
  const struct frame *frame = &search->frames[lead.frame];
  switch (LLVMGetInstructionOpcode(user)) {
  case LLVMICmp:
  case LLVMSwitch:
    break;
  case LLVMLoad:
    load(search, lead, user);
    break;
  case LLVMStore:
    if (index == 1)
      write(search, lead);
    else
      store(search, LLVMGetOperand(user, 1),
            LLVMGetTypeKind(LLVMTypeOf(lead.value)) == LLVMPointerTypeKind ? 0 : ANY_OFFSET,
            lead.path, lead.frame);
    break;
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    search->found.is_published |= index > 0;
    search->found.is_written_blindly |= !lead.path;
    load(search, lead, user);
    break;
  case LLVMCall:
    if (index < LLVMGetNumArgOperands(user))
      use_in_call(search, lead, user, index);
    break;
  case LLVMRet:
    if (frame->call)
      follow(search, frame->call, lead.path, frame->caller);
    break;
  case LLVMGetElementPtr:
    follow(search, user,
           path_moved(search, lead.path, index ? ANY_OFFSET : offset_of(search, user)), lead.frame);
    break;
  case LLVMAddrSpaceCast:
  case LLVMFreeze:
    follow(search, user, lead.path, lead.frame);
    break;
  case LLVMSub: /* the distance between two addresses is none itself */
    if (index == 0 && !LLVMIsAPtrToIntInst(LLVMGetOperand(user, 1)))
      follow(search, user, path_moved(search, lead.path, ANY_OFFSET), lead.frame);
    break;
  default:
    if (may_hold_address(search, LLVMTypeOf(user)))
      follow(search, user, path_moved(search, lead.path, ANY_OFFSET), lead.frame);
  }
}

struct escape escape_of(const struct call_graph *graph, LLVMValueRef alloca) {
  struct search *search = ir_allocate(1, sizeof *search);
  search->graph = graph;
  search->layout = ir_layout_of(alloca);
  search->local = alloca;
  search->path_count = search->frame_count = 1;
  follow(search, alloca, 0, 0);
  for (size_t next = 0; next < search->lead_count && !search->found.is_published; next++) {
    struct lead lead = search->leads[next];
    IR_EACH_USE (use, lead.value)
      use_as_operand(search, lead, LLVMGetUser(use), ir_operand_index(use));
  }
  struct escape found = search->found;
  ir_map_free(&search->latest);
  free(search);
  return found;
}
