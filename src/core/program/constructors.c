/* Runs the global constructors and destructors of GPU programs. For each of the two phases the
 * compiler emits one kernel, which calls the functions in a table. Some linkers build that table.
 * Where the vendor `needs_table`, each function's address is in a variable of its own, and this
 * file builds the table from those. */
#include "core/program/program.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "core/device/exit.h"
#include "core/memory/memory.h"
#include "core/queue/queue.h"

struct phase {
  const char *name;
  const char *entry_prefix;            /* of the variables that hold the functions' addresses */
  const char *table_start, *table_end; /* the variables through which the kernel finds the table */
};

static const struct phase constructors = {"constructors", "__init_array_object_",
                                          "__init_array_start", "__init_array_end"};
static const struct phase destructors = {"destructors", "__fini_array_object_",
                                         "__fini_array_start", "__fini_array_end"};

/* Returns the name of the phase's kernel, or null if the program has none. */
static const char *kernel_of(const struct lt_program *program, const struct phase *phase) {
  const struct lt_constructor_traits *traits = &program->device->vendor->constructors;
  const char *name = phase == &constructors ? traits->init_kernel : traits->fini_kernel;
  return name && lt_symbols_find(&program->symbols, name) ? name : NULL;
}

struct entry {
  const struct lt_image_symbol *symbol;
  unsigned long priority;
};

static int by_priority(const void *left, const void *right) {
  const struct entry *a = left, *b = right;
  if (a->priority != b->priority)
    return a->priority < b->priority ? -1 : 1;
  return (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

/* Finds the variables with the prefix and sorts them by priority, which is the number that ends
 * each name. Returns how many there are. */
static size_t collect_entries(const struct lt_symbols *symbols, const char *prefix,
                              struct entry *entries) {
  size_t count = 0;
  for (const struct lt_image_symbol *at = symbols->all; at < symbols->all + symbols->count; at++)
    if (!at->is_function && !strncmp(at->name, prefix, strlen(prefix)))
      entries[count++] = (struct entry){at, strtoul(strrchr(at->name, '_') + 1, NULL, 10)};
  qsort(entries, count, sizeof *entries, by_priority);
  return count;
}

static lt_status set_pointer(struct lt_program *program, struct lt_queue *queue, const char *name,
                             const void *value) {
  struct lt_symbol *variable;
  LT_TRY(lt_program_find(program, name, LT_SYMBOL_VARIABLE, &variable));
  return lt_queue_write(queue, variable->address, (const void *)&value, sizeof value);
}

/* The functions' addresses exist only in the loaded module, so they are copied within the
 * device. */
static lt_status fill_table(struct lt_program *program, struct lt_queue *queue,
                            const struct phase *phase, const struct entry *entries, size_t count,
                            char *table) {
  struct lt_device *device = program->device;
  for (size_t i = 0; i < count; i++) {
    struct lt_symbol *entry;
    LT_TRY(lt_program_find(program, entries[i].symbol->name, LT_SYMBOL_VARIABLE, &entry));
    LT_TRY(lt_queue_copy(queue, &(struct lt_copy){table + i * sizeof(void *), device,
                                                  entry->address, device, sizeof(void *)}));
  }
  LT_TRY(set_pointer(program, queue, phase->table_start, table));
  return set_pointer(program, queue, phase->table_end, table + count * sizeof(void *));
}

/* The caller frees *table if it has an address, even after a failure. */
static lt_status build_table(struct lt_program *program, struct lt_queue *queue,
                             const struct phase *phase, struct lt_block *table) {
  struct entry *entries = malloc(program->symbols.count * sizeof *entries);
  if (!entries)
    return &lt_no_host_memory;
  size_t count = collect_entries(&program->symbols, phase->entry_prefix, entries);
  lt_status error =
      lt_block_alloc(program->device, LT_MEMORY_DEVICE, (count + 1) * sizeof(void *), table);
  if (!error)
    error = fill_table(program, queue, phase, entries, count, table->address);
  free(entries);
  return error;
}

static lt_status run_phase(struct lt_program *program, const struct phase *phase) {
  const char *name = kernel_of(program, phase);
  if (!name)
    return NULL;
  struct lt_symbol *kernel;
  struct lt_queue *queue;
  LT_TRY(lt_program_find(program, name, LT_SYMBOL_KERNEL, &kernel));
  LT_TRY(lt_queue_borrow(program->device, &queue));

  struct lt_block table = {0};
  lt_status error = NULL;
  if (program->device->vendor->constructors.needs_table)
    error = build_table(program, queue, phase, &table);
  if (!error)
    error = lt_queue_launch(queue, kernel,
                            &(struct lt_launch){.groups = {1, 1, 1}, .items = {1, 1, 1}});
  error = lt_queue_finish(queue, error);
  if (table.address)
    lt_block_free(program->device, LT_MEMORY_DEVICE, &table);
  return error ? lt_error_wrap(error, "running the device %s", phase->name) : NULL;
}

/* The programs whose destructors have yet to run. */
static struct {
  struct lt_fork_lock lock;
  struct lt_list programs; /* oldest first */
} pending = {.programs = LT_LIST_INIT(pending.programs)};

static struct lt_program *take_newest_pending(void) {
  struct lt_program *program = NULL;
  lt_fork_lock_acquire(&pending.lock);
  if (!lt_list_is_empty(&pending.programs)) {
    program = LT_CONTAINER(pending.programs.previous, struct lt_program, awaiting_destructors);
    lt_list_remove(&program->awaiting_destructors);
  }
  lt_fork_lock_release(&pending.lock);
  return program;
}

static void run_all_destructors(int status) {
  (void)status;
  for (struct lt_program *program; (program = take_newest_pending());) {
    lt_status error = lt_device_is_open(program->device) ? run_phase(program, &destructors) : NULL;
    if (error && error->code != LT_ERR_UNINITIALIZED)
      lt_log(LT_LOG_WARN, "%s", error->text);
  }
}

lt_status lt_program_construct(struct lt_program *program) {
  LT_TRY(run_phase(program, &constructors));
  if (!kernel_of(program, &destructors))
    return NULL;

  lt_exit_set_step(LT_EXIT_DESTRUCTORS, run_all_destructors);
  lt_fork_lock_acquire(&pending.lock);
  lt_list_append(&pending.programs, &program->awaiting_destructors);
  lt_fork_lock_release(&pending.lock);
  return NULL;
}

lt_status lt_program_run_destructors(struct lt_program *program) {
  lt_fork_lock_acquire(&pending.lock);
  bool is_pending = !lt_list_is_empty(&program->awaiting_destructors);
  lt_list_remove(&program->awaiting_destructors);
  lt_fork_lock_release(&pending.lock);
  return is_pending && lt_device_is_open(program->device) ? run_phase(program, &destructors) : NULL;
}
