/* Repairs or refuses the sections of `target update` that clang 22 describes wrongly.
 *
 * For a strided section it passes the array's base and an offset in each dimension, from which no
 * runtime can find the start: it multiplies an outer offset by the step, leaves out leading
 * subscripts, and counts a member's offsets from the struct. But it also computes the first
 * element's address, and then overwrites that. The pass makes that address the base, and flags that
 * in the first dimension's record.
 *
 * clang fails to see that some sections are strided, and passes them as contiguous. Their steps or
 * inner bounds are never evaluated, so those are refused. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/source.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/repairs/maps/map_arrays.h"
#include "omp/llvm/map_types.h"

static void start_at_first_element(const struct ir_map_item *item) {
  LLVMValueRef records = LLVMGetOperand(item->dimensions_store, 0);
  LLVMValueRef first = LLVMGetOperand(item->begin_store, 0);
  if (!LLVMIsAAllocaInst(records))
    return;
  uint64_t rank = LLVMGetArrayLength2(LLVMGetAllocatedType(records)) - 1;
  LLVMTypeRef i64 = LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(first)));
  LLVMBuilderRef builder = ir_builder_before(item->dimensions_store);
  LLVMBuildStore(builder, first, LLVMGetOperand(item->base_store, 1));
  LLVMBuildStore(builder, LLVMConstInt(i64, TGT_STARTS_AT_BASE | rank, false), records);
  LLVMDisposeBuilder(builder);
}

/* The parts of [lower:length:step]. `count` is 1 for a plain subscript. */
struct subscript {
  const char *parts[3];
  size_t count;
};

static struct subscript read_subscript(const char *text) {
  struct subscript subscript = {{++text}, 1};
  for (int conditions = 0; *text && *text != ']';) {
    if (text[0] == ':' && text[1] == ':' && (isalpha((unsigned char)text[2]) || text[2] == '_'))
      text++;
    else if (*text == '?')
      conditions++;
    else if (*text == ':' && conditions)
      conditions--;
    else if (*text == ':' && subscript.count < 3)
      subscript.parts[subscript.count++] = text + 1;
    text = *text == '(' || *text == '[' ? ir_skip_brackets(text) : text + 1;
  }
  return subscript;
}

/* Whether the part is left out, or is that digit, which a macro may have put in parentheses. */
static bool is_default(const char *part, char digit) {
  size_t depth = strspn(part, "(");
  if (part[depth] == digit && strspn(part + depth + 1, ")") == depth)
    part += 2 * depth + 1;
  return *part == ':' || *part == ']';
}

static bool has_step(struct subscript subscript) {
  return subscript.count == 3 && !is_default(subscript.parts[2], '1');
}

/* Returns the item's subscript of that number, or null. `item` ends at a semicolon, a comma or a
 * parenthesis. */
static const char *subscript_at(const char *item, size_t number) {
  for (; *item && !strchr(";,)", *item);
       item = strchr("([", *item) ? ir_skip_brackets(item) : item + 1)
    if (*item == '[' && !number--)
      return item;
  return NULL;
}

/* Returns the list item in the directive's text that has the same variable as `name`, or null. */
static const char *find_item(const char *directive, const char *name, size_t count) {
  size_t length = strcspn(name, "[");
  const char *found = NULL;
  for (const char *next = directive; *next; next = *next == '[' ? ir_skip_brackets(next) : next + 1)
    if (strchr("(,:", *next) && !strncmp(next + 1, name, length + 1) &&
        subscript_at(next + 1, count))
      found = next + 1;
  return found;
}

/* clang scales the index itself only where the rows' length is a variable. */
static bool has_variable_rows(const struct ir_map_item *item) {
  LLVMValueRef address = LLVMIsAGetElementPtrInst(LLVMGetOperand(item->begin_store, 0));
  LLVMValueRef index = address ? LLVMIsAInstruction(LLVMGetOperand(address, 1)) : NULL;
  return index && LLVMGetInstructionOpcode(index) == LLVMMul;
}

/* [0:n] is accepted: it usually is the whole row, and nothing here can tell. */
static bool is_part_of_row(struct subscript inner, const struct ir_map_item *item) {
  return inner.count == 1 || has_step(inner) || !is_default(inner.parts[0], '0') ||
         (has_variable_rows(item) && isdigit((unsigned char)*inner.parts[1]));
}

/* Refuses a section that clang wrongly passes as contiguous. The map's name is the list item, up to
 * the last subscript that clang used. */
static void check_contiguous(const struct ir_map_item *item, struct ir_location location,
                             struct ir_source *source) {
  const char *name = item->name + 1, *subscript;
  int length = (int)strcspn(name, ";");
  size_t count = 0;
  for (; (subscript = subscript_at(name, count)); count++)
    if (has_step(read_subscript(subscript)) &&
        !is_default(read_subscript(subscript).parts[1], '1')) {
      ir_refuse_at(
          location,
          "clang 22 ignores the step of %.*s, which is not a constant above 1; write such a "
          "constant or no step, or update each element or row in a loop",
          length, name);
      return;
    }
  if (!count)
    return;
  char *directive = ir_directive_at(source, location);
  const char *written = find_item(directive, name, count);
  for (; written && (subscript = subscript_at(written, count)); count++)
    if (is_part_of_row(read_subscript(subscript), item)) {
      ir_refuse_at(location,
                   "clang 22 ignores the %.*s after %.*s, and would move whole rows; update each "
                   "row in a loop",
                   (int)(ir_skip_brackets(subscript) - subscript), subscript, length, name);
      break;
    }
  free(directive);
}

static void visit(struct ir_construct *construct, void *source) {
  for (unsigned i = 0; i < construct->count; i++) {
    const struct ir_map_item *item = &construct->items[i];
    if (!item->base_store || !item->begin_store)
      continue;
    if (tgt_map_is_strided(item->type) && item->dimensions_store)
      start_at_first_element(item);
    else if (construct->is_update && item->name && tgt_map_copies(item->type))
      check_contiguous(item, ir_location_of_ident(construct->ident), source);
  }
}

void lt_repair_strided_updates(LLVMModuleRef module) {
  struct ir_source source = {0};
  ir_each_construct(module, visit, &source);
  ir_source_free(&source);
}
