/* Implements program.h, and runs the cases in this folder. Usage: omp_by_hand cpu|double|any
 * IMAGE */
#include "program.h"

#include <stdio.h>
#include <stdlib.h>

struct regions regions;
bool is_gpu;

void add_clause(struct clauses *clauses, void *base, void *begin, size_t size, int64_t type) {
  int32_t i = clauses->count++;
  assert_in_range(i, 0, MAX_CLAUSES - 1);
  clauses->bases[i] = base;
  clauses->begins[i] = begin;
  clauses->sizes[i] = (int64_t)size;
  clauses->types[i] = type;
}

void add_literal(struct clauses *clauses, intptr_t value) {
  add_clause(clauses, (void *)value, (void *)value, value ? sizeof value : 0,
             TGT_MAP_LITERAL | PARAMETER);
}

void enter_data(struct clauses *clauses) {
  __tgt_target_data_begin_mapper(NULL, DEVICE, ARRAYS(clauses), NULL, NULL);
}

void exit_data(struct clauses *clauses) {
  __tgt_target_data_end_mapper(NULL, DEVICE, ARRAYS(clauses), NULL, NULL);
}

void update(struct clauses *clauses) {
  __tgt_target_data_update_mapper(NULL, DEVICE, ARRAYS(clauses), NULL, NULL);
}

void launch(void *region, struct clauses *clauses, struct tgt_kernel_args args) {
  args.count = clauses->count;
  args.bases = clauses->bases;
  args.begins = clauses->begins;
  args.sizes = clauses->sizes;
  args.types = clauses->types;
  assert_int_equal(__tgt_target_kernel(NULL, DEVICE, (int32_t)args.teams[0],
                                       (int32_t)args.threads[0], region, &args),
                   TGT_RAN);
}

void read_device(void *to, const void *host, size_t size) {
  assert_non_null(omp_get_mapped_ptr(host, DEVICE));
  assert_int_equal(
      omp_target_memcpy(to, omp_get_mapped_ptr(host, DEVICE), size, 0, 0, HOST, DEVICE), 0);
}

int set_up(void **state) {
  (void)state;
  struct launch_report seen = {.is_gpu = -1};
  struct clauses clauses = {0};
  add_clause(&clauses, &seen, &seen, sizeof seen, FROM | PARAMETER);
  add_literal(&clauses, 0);
  add_literal(&clauses, 0); /* the place of the launch environment */
  launch(&regions.last, &clauses,
         (struct tgt_kernel_args){.version = 5, .teams = {1}, .threads = {1}});
  assert_int_equal(seen.is_gpu, is_gpu);
  return 0;
}

#define ENTRY(kernel) \
  {.version = 1, .language = TGT_LANGUAGE_OPENMP, .host = &regions.kernel, .name = #kernel}

static void register_image(const char *path) {
  static _Alignas(8) char bytes[1 << 20];
  FILE *file = fopen(path, "rb");
  size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
  if (!file || fclose(file) || size == sizeof bytes) {
    fprintf(stderr, "cannot read %s\n", path);
    exit(EXIT_FAILURE);
  }
  static const struct tgt_entry_20 entries[] = {
      ENTRY(bare), ENTRY(increment), ENTRY(number_elements), ENTRY(last), ENTRY(reduce_last)};
  const char *begin = (const char *)entries, *end = begin + sizeof entries;
  static struct tgt_image image;
  static struct tgt_descriptor descriptor;
  image = (struct tgt_image){bytes, bytes + size, begin, end};
  descriptor = (struct tgt_descriptor){1, &image, begin, end};
  __tgt_register_lib(&descriptor);
}

int main(int argc, char **argv) {
  if (argc != 3)
    return EXIT_FAILURE;
  is_gpu = strcmp(argv[1], "cpu") != 0;
  register_image(argv[2]);
  return run_conventions() + run_descriptors() + run_random_maps() != 0;
}
