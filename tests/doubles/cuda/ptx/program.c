/* Manages a program's memory and symbols, and links the program. */
#include "code.h"

#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ptx_chunk {
  struct ptx_chunk *older;
  _Alignas(16) unsigned char bytes[];
};

ptx_program *ptx_create(void) {
  ptx_program *program = must_allocate(sizeof *program);
  program->newest_scope = &program->linkage;
  ptx_constant(program, (ptx_value){NULL, 0});
  return program;
}

static void keep(void *name) { (void)name; }

void ptx_destroy(ptx_program *program) {
  for (ptx_scope *scope = program->newest_scope; scope; scope = scope->older)
    tdestroy(scope->names, keep);
  for (struct ptx_chunk *chunk = program->chunks, *older; chunk; chunk = older) {
    older = chunk->older;
    free(chunk);
  }
  free(program);
}

void *ptx_allocate(ptx_program *program, size_t size) {
  struct ptx_chunk *chunk = must_allocate(sizeof *chunk + size);
  chunk->older = program->chunks;
  program->chunks = chunk;
  return chunk->bytes;
}

void *ptx_grow(ptx_program *program, void *array, size_t count, size_t element_size) {
  if (count & (count - 1))
    return array;
  void *larger = ptx_allocate(program, (count ? 2 * count : 1) * element_size);
  return count ? memcpy(larger, array, count * element_size) : larger;
}

char *ptx_copy_text(ptx_program *program, const char *text, size_t length) {
  return memcpy(ptx_allocate(program, length + 1), text, length);
}

ptx_operand ptx_constant(ptx_program *program, ptx_value value) {
  for (uint32_t row = 0; row < program->value_count; row++)
    if (program->values[row].number == value.number && program->values[row].symbol == value.symbol)
      return (ptx_operand){BANK_CONSTANT, row};
  program->values = ptx_grow(program, program->values, program->value_count, sizeof value);
  program->values[program->value_count] = value;
  return (ptx_operand){BANK_CONSTANT, program->value_count++};
}

ptx_symbol *ptx_symbols(const ptx_program *program) { return program->symbols; }
const char *ptx_error(const ptx_program *program) { return program->error; }

ptx_symbol *ptx_declare(ptx_program *program, const char *name, ptx_symbol_kind kind) {
  ptx_symbol *symbol = ptx_allocate(program, sizeof *symbol);
  *symbol = (ptx_symbol){.name = ptx_copy_text(program, name, strlen(name)),
                         .kind = kind,
                         .is_defined = true,
                         .next = program->symbols};
  return program->symbols = symbol;
}

static bool is_resolved(const ptx_symbol *symbol) {
  return symbol->is_defined || symbol->kind == PTX_SHARED ||
         (symbol->kind == PTX_FUNCTION && ptx_is_library_function(symbol->name));
}

bool ptx_is_complete(ptx_program *program) {
  for (const ptx_symbol *user = program->symbols; user; user = user->next) {
    for (const ptx_use *use = user->code ? user->code->uses : NULL; use; use = use->next) {
      if (use->symbol && !is_resolved(use->symbol) && !use->symbol->is_weak) {
        snprintf(program->error, sizeof program->error, "unresolved symbol %s", use->symbol->name);
        return false;
      }
    }
  }
  return true;
}

/* Each program has addresses of its own, so that a pointer into another one faults. */
static void place_functions(ptx_program *program) {
  static atomic_uint_fast64_t programs;
  program->code_start = ptx_window(SPACE_CODE) + (atomic_fetch_add(&programs, 1) << 24);
  for (ptx_symbol *symbol = program->symbols; symbol; symbol = symbol->next) {
    if (symbol->kind != PTX_FUNCTION || !is_resolved(symbol))
      continue;
    symbol->address = program->code_start + (uint64_t)program->function_count * CODE_SPACING;
    program->functions = (const ptx_symbol **)ptx_grow(program, (void *)program->functions,
                                                       program->function_count, sizeof(void *));
    program->functions[program->function_count++] = symbol;
  }
}

/* One layout serves all kernels. Arrays that are declared but not defined are the dynamic part. */
static void place_shared(ptx_program *program) {
  uint64_t end = SHARED_START;
  for (ptx_symbol *symbol = program->symbols; symbol; symbol = symbol->next) {
    if (symbol->kind == PTX_SHARED && symbol->is_defined) {
      symbol->address = round_up(end, symbol->alignment);
      end = symbol->address + symbol->size;
    }
  }
  program->dynamic_shared_start = (uint32_t)round_up(end, 128);
  for (ptx_symbol *symbol = program->symbols; symbol; symbol = symbol->next)
    if (symbol->kind == PTX_SHARED && !symbol->is_defined)
      symbol->address = program->dynamic_shared_start;
}

static void visit(const ptx_program *program, ptx_symbol *symbol, ptx_symbol *kernel) {
  if (symbol->visitor == kernel)
    return;
  symbol->visitor = kernel;
  if (symbol->kind == PTX_SHARED && symbol->is_defined)
    kernel->signature.shared_size += (uint32_t)symbol->size;
  if (!symbol->is_defined && (!strcmp(symbol->name, "malloc") || !strcmp(symbol->name, "free")))
    kernel->signature.uses_heap = true;
  for (const ptx_use *use = symbol->code ? symbol->code->uses : NULL; use; use = use->next) {
    if (use->symbol)
      visit(program, use->symbol, kernel);
    for (ptx_symbol *any = use->symbol ? NULL : program->symbols; any; any = any->next)
      if (any->kind == PTX_FUNCTION)
        visit(program, any, kernel);
  }
}

static uint64_t evaluate(ptx_value value) {
  return value.number + (value.symbol ? value.symbol->address : 0);
}

void ptx_link(ptx_program *program) {
  place_functions(program);
  place_shared(program);
  program->constants = ptx_allocate(program, program->value_count * sizeof(ptx_row));
  for (uint32_t row = 0; row < program->value_count; row++)
    for (unsigned lane = 0; lane < LANES; lane++)
      program->constants[row][lane] = evaluate(program->values[row]);
  for (const ptx_relocation *each = program->relocations; each; each = each->next) {
    uint64_t bits = evaluate(each->value) >> each->shift;
    memcpy(each->variable->initial + each->slot.offset, &bits, each->slot.size);
  }
  for (ptx_symbol *symbol = program->symbols; symbol; symbol = symbol->next)
    if (symbol->kind == PTX_KERNEL)
      visit(program, symbol, symbol);
}
