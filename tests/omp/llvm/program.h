/* Does what a compiler's output would: registers the image of kernels.c, and builds the argument
 * arrays of constructs. */
#pragma once
#include "kernels.h"
#include "omp/common/exports.h"
#include "omp/cpu/loops.h"
#include "omp/llvm/map_types.h"
#include "support/cases.h"

#define DECLARE(result, prefix, name, parameters, arguments) result prefix##name parameters;
#define DECLARE_VOID(prefix, name, parameters, arguments) void prefix##name parameters;
OMP_EXPORTS(DECLARE, DECLARE_VOID)

enum { DEVICE = 0, HOST = -1 };
enum { TO = TGT_MAP_TO, FROM = TGT_MAP_FROM, PARAMETER = TGT_MAP_PARAMETER };
#define MEMBER_OF(index) ((int64_t)((index) + 1) << 48)

/* The address of each member is the region ID of the kernel with that name. */
extern struct regions {
  char bare, increment, number_elements, last, reduce_last;
} regions;

extern bool is_gpu;

enum { MAX_CLAUSES = 8 };

struct clauses {
  int32_t count;
  void *bases[MAX_CLAUSES], *begins[MAX_CLAUSES];
  int64_t sizes[MAX_CLAUSES], types[MAX_CLAUSES];
};

#define ARRAYS(c) (c)->count, (c)->bases, (c)->begins, (c)->sizes, (c)->types

void add_clause(struct clauses *clauses, void *base, void *begin, size_t size, int64_t type);
void add_literal(struct clauses *clauses, intptr_t value);

void enter_data(struct clauses *clauses);
void exit_data(struct clauses *clauses);
void update(struct clauses *clauses);

/* Fills in the arrays of `args`, and checks that the kernel ran. */
void launch(void *region, struct clauses *clauses, struct tgt_kernel_args args);

/* Reads the device's copy of host bytes that are mapped. */
void read_device(void *to, const void *host, size_t size);

/* A cmocka group set-up that checks which kind of device runs the kernels. */
int set_up(void **state);

int run_conventions(void);
int run_descriptors(void);
int run_random_maps(void);
