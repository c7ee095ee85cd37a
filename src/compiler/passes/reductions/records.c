/* Lays out a reduction's record, and writes the functions that save, restore and combine records.
 *
 * An item's field holds its descriptor, if it has one, and then its data. Data whose length is
 * known only at run time is on the heap instead, where the descriptor points. */
#include <stdlib.h>

#include "compiler/passes/reductions/reduction.h"

enum { WORD = 4, MAX_ALIGNMENT = 256, MAX_UNROLLED_COPY = 64 };
enum { DESCRIPTOR_ELEMENT_SIZE = 1, DESCRIPTOR_DIMENSIONS = 7, DIMENSION_EXTENT = 1 };

struct field {
  uint64_t descriptor, data; /* offsets */
  uint64_t size;
  unsigned alignment; /* of the data, in the caller's copy too */
};

struct writer {
  const struct reduction *reduction;
  struct field *fields;
  LLVMTargetDataRef layout;
  LLVMBuilderRef builder;
  LLVMTypeRef pointer, i64, void_type;
  LLVMValueRef function;
};

static uint64_t align_up(uint64_t value, uint64_t power) { return (value + power - 1) & -power; }

/* Returns the alignment that the combiner may assume. LLVM's types do not show `alignas`, but an
 * alloca does. Without one, the bound is that a type's alignment divides its size. */
static unsigned alignment_needed(const struct reduction_item *item, const struct field *field) {
  if (item->descriptor || LLVMIsAAllocaInst(ir_strip_casts(item->copy)))
    return field->alignment;
  uint64_t size = field->size | MAX_ALIGNMENT;
  return (unsigned)(size & -size);
}

static void lay_out(struct writer *writer, struct reduction_records *records) {
  for (unsigned i = 0; i < writer->reduction->count; i++) {
    const struct reduction_item *item = &writer->reduction->items[i];
    struct field *field = &writer->fields[i];
    LLVMValueRef local = item->descriptor ? NULL : LLVMIsAAllocaInst(ir_strip_casts(item->copy));
    field->size = item->has_run_time_length ? 0 : LLVMABISizeOfType(writer->layout, item->type);
    field->alignment =
        local ? LLVMGetAlignment(local) : LLVMABIAlignmentOfType(writer->layout, item->type);
    unsigned alignment = alignment_needed(item, field);
    if (item->descriptor) {
      alignment = alignment > sizeof(uint64_t) ? alignment : sizeof(uint64_t);
      field->descriptor = align_up(records->size, alignment);
      records->size = field->descriptor + LLVMABISizeOfType(writer->layout, item->descriptor);
    }
    field->data = align_up(records->size, alignment);
    records->size = field->data + field->size;
    records->alignment = alignment > records->alignment ? alignment : records->alignment;
    records->uses_heap |= item->has_run_time_length;
  }
  records->size = align_up(records->size ? records->size : 1, records->alignment);
}

static LLVMValueRef constant(const struct writer *writer, uint64_t value) {
  return LLVMConstInt(writer->i64, value, false);
}

static LLVMValueRef at_offset(const struct writer *writer, LLVMValueRef base, uint64_t offset) {
  LLVMValueRef index = constant(writer, offset);
  return LLVMBuildInBoundsGEP2(
      writer->builder, LLVMInt8TypeInContext(LLVMGetTypeContext(writer->i64)), base, &index, 1, "");
}

static LLVMValueRef load_pointer(const struct writer *writer, LLVMValueRef address) {
  return LLVMBuildLoad2(writer->builder, writer->pointer, address, "");
}

static LLVMValueRef entry_address(const struct writer *writer, LLVMValueRef list, unsigned index) {
  return at_offset(writer, list, (uint64_t)index * LLVMPointerSize(writer->layout));
}

static void copy(const struct writer *writer, LLVMValueRef to, LLVMValueRef from,
                 LLVMValueRef bytes, unsigned alignment) {
  if (LLVMIsAConstantInt(bytes) && LLVMConstIntGetZExtValue(bytes) <= MAX_UNROLLED_COPY)
    LLVMBuildMemCpy(writer->builder, to, alignment, from, alignment, bytes);
  else
    ir_build_call(writer->builder, "__lighter_reduction_copy", writer->void_type,
                  (LLVMValueRef[]){to, from, bytes, constant(writer, alignment)}, 4);
}

static void copy_descriptor(const struct writer *writer, LLVMValueRef to, LLVMValueRef from,
                            LLVMTypeRef type) {
  LLVMBuildMemCpy(writer->builder, to, sizeof(uint64_t), from, sizeof(uint64_t),
                  constant(writer, LLVMABISizeOfType(writer->layout, type)));
}

/* A private copy is contiguous. */
static LLVMValueRef data_size(const struct writer *writer, unsigned index,
                              LLVMValueRef descriptor) {
  const struct reduction_item *item = &writer->reduction->items[index];
  LLVMBuilderRef builder = writer->builder;
  if (!item->has_run_time_length)
    return constant(writer, writer->fields[index].size);
  LLVMValueRef size = LLVMBuildLoad2(
      builder, writer->i64,
      LLVMBuildStructGEP2(builder, item->descriptor, descriptor, DESCRIPTOR_ELEMENT_SIZE, ""), "");
  if (item->bytes)
    return size;
  LLVMTypeRef type = LLVMStructGetTypeAtIndex(item->descriptor, DESCRIPTOR_DIMENSIONS);
  LLVMValueRef dimensions =
      LLVMBuildStructGEP2(builder, item->descriptor, descriptor, DESCRIPTOR_DIMENSIONS, "");
  for (uint64_t i = 0; i < LLVMGetArrayLength2(type); i++) {
    LLVMValueRef path[] = {constant(writer, 0), constant(writer, i),
                           constant(writer, DIMENSION_EXTENT)};
    LLVMValueRef extent = LLVMBuildInBoundsGEP2(builder, type, dimensions, path, 3, "");
    size = LLVMBuildMul(builder, size, LLVMBuildLoad2(builder, writer->i64, extent, ""), "");
  }
  return size;
}

/* Starts a new function with two pointer parameters and one block. */
static void begin_function(struct writer *writer, const char *name, LLVMValueRef *to,
                           LLVMValueRef *from) {
  LLVMTypeRef parameters[] = {writer->pointer, writer->pointer};
  writer->function =
      ir_add_function_like(ir_function_of(writer->reduction->call), name,
                           LLVMFunctionType(writer->void_type, parameters, 2, false));
  LLVMPositionBuilderAtEnd(
      writer->builder,
      LLVMAppendBasicBlockInContext(LLVMGetTypeContext(writer->i64), writer->function, ""));
  LLVMPositionBuilderBefore(writer->builder, LLVMBuildRetVoid(writer->builder));
  *to = LLVMGetParam(writer->function, 0);
  *from = LLVMGetParam(writer->function, 1);
}

static void free_data(const struct writer *writer, LLVMValueRef record) {
  for (unsigned i = 0; i < writer->reduction->count; i++) {
    if (!writer->reduction->items[i].has_run_time_length)
      continue;
    LLVMValueRef descriptor = at_offset(writer, record, writer->fields[i].descriptor);
    LLVMValueRef data = load_pointer(writer, descriptor);
    ir_build_call(writer->builder, "__lighter_reduction_free", writer->void_type,
                  (LLVMValueRef[]){data, data_size(writer, i, descriptor)}, 2);
  }
}

static LLVMValueRef data_in_record(const struct writer *writer, LLVMValueRef record,
                                   unsigned index) {
  if (writer->reduction->items[index].has_run_time_length)
    return load_pointer(writer, at_offset(writer, record, writer->fields[index].descriptor));
  return at_offset(writer, record, writer->fields[index].data);
}

static LLVMValueRef write_save(struct writer *writer) {
  LLVMValueRef record, list;
  begin_function(writer, "reduction.save", &record, &list);
  for (unsigned i = 0; i < writer->reduction->count; i++) {
    const struct reduction_item *item = &writer->reduction->items[i];
    LLVMValueRef data = load_pointer(writer, entry_address(writer, list, i));
    LLVMValueRef size = data_size(writer, i, data);
    if (item->descriptor) {
      LLVMValueRef descriptor = at_offset(writer, record, writer->fields[i].descriptor);
      copy_descriptor(writer, descriptor, data, item->descriptor);
      data = load_pointer(writer, data);
      /* No record keeps the address of a private copy. */
      LLVMValueRef block = item->has_run_time_length
                               ? ir_build_call(writer->builder, "__lighter_reduction_allocate",
                                               writer->pointer, &size, 1)
                               : LLVMConstNull(writer->pointer);
      LLVMBuildStore(writer->builder, block, descriptor);
    }
    copy(writer, data_in_record(writer, record, i), data, size, writer->fields[i].alignment);
  }
  return writer->function;
}

static LLVMValueRef write_restore(struct writer *writer) {
  LLVMValueRef list, record;
  begin_function(writer, "reduction.restore", &list, &record);
  for (unsigned i = 0; i < writer->reduction->count; i++) {
    LLVMValueRef data = load_pointer(writer, entry_address(writer, list, i));
    LLVMValueRef size = data_size(writer, i, data);
    if (writer->reduction->items[i].descriptor)
      data = load_pointer(writer, data);
    copy(writer, data, data_in_record(writer, record, i), size, writer->fields[i].alignment);
  }
  free_data(writer, record);
  return writer->function;
}

/* Builds a list of the record's items, for the combiner. */
static LLVMValueRef list_of(const struct writer *writer, LLVMValueRef record) {
  const struct reduction *reduction = writer->reduction;
  LLVMValueRef list =
      ir_add_local(writer->function, LLVMArrayType2(writer->pointer, reduction->count), 0);
  for (unsigned i = 0; i < reduction->count; i++) {
    LLVMTypeRef type = reduction->items[i].descriptor;
    LLVMValueRef entry = data_in_record(writer, record, i);
    if (type) {
      LLVMValueRef descriptor = ir_add_local(writer->function, type, 0);
      copy_descriptor(writer, descriptor, at_offset(writer, record, writer->fields[i].descriptor),
                      type);
      LLVMBuildStore(writer->builder, entry, descriptor);
      entry = descriptor;
    }
    LLVMBuildStore(writer->builder, entry, entry_address(writer, list, i));
  }
  return list;
}

static LLVMValueRef write_combine(struct writer *writer, bool into_record) {
  LLVMValueRef to, record, combiner = writer->reduction->combiner;
  begin_function(writer, into_record ? "reduction.merge" : "reduction.absorb", &to, &record);
  LLVMValueRef lists[2] = {into_record ? list_of(writer, to) : to};
  lists[1] = list_of(writer, record);
  LLVMBuildCall2(writer->builder, LLVMGlobalGetValueType(combiner), combiner, lists, 2, "");
  free_data(writer, record);
  return writer->function;
}

struct reduction_records reduction_add_records(const struct reduction *reduction) {
  LLVMModuleRef module = LLVMGetGlobalParent(reduction->combiner);
  LLVMContextRef context = LLVMGetModuleContext(module);
  struct writer writer = {
      .reduction = reduction,
      .fields = (struct field *)ir_allocate(reduction->count, sizeof(struct field)),
      .layout = LLVMGetModuleDataLayout(module),
      .builder = LLVMCreateBuilderInContext(context),
      .pointer = LLVMPointerTypeInContext(context, IR_GENERIC_SPACE),
      .i64 = LLVMInt64TypeInContext(context),
      .void_type = LLVMVoidTypeInContext(context),
  };
  struct reduction_records records = {.alignment = WORD};
  lay_out(&writer, &records);
  records.save = write_save(&writer);
  records.absorb = write_combine(&writer, false);
  if (reduction->is_teams) {
    records.restore = write_restore(&writer);
    records.merge = write_combine(&writer, true);
  }
  LLVMDisposeBuilder(writer.builder);
  free(writer.fields);
  return records;
}
