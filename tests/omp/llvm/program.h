/* Stands in for a compiler: registers kernels.c's image, and builds the arrays of constructs. */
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

/* The address of each stands for the kernel of that name. */
extern struct regions {
  char bare, increment, number_elements, last, reduce_last;
} regions;

extern bool is_gpu;

enum { MOST_CLAUSES = 8 };

struct clauses {
  int32_t count;
  void *bases[MOST_CLAUSES], *begins[MOST_CLAUSES];
  int64_t sizes[MOST_CLAUSES], types[MOST_CLAUSES];
};

#define ARRAYS(c) (c)->count, (c)->bases, (c)->begins, (c)->sizes, (c)->types

void add_clause(struct clauses *clauses, void *base, void *begin, size_t size, int64_t type);
void add_literal(struct clauses *clauses, intptr_t value);

void enter_data(struct clauses *clauses);
void exit_data(struct clauses *clauses);
void update(struct clauses *clauses);

/* Fills in the arrays of `args`, and checks that the kernel ran. */
void launch(void *region, struct clauses *clauses, struct tgt_kernel_args args);

/* The device's copy of bytes that are present. */
void read_device(void *to, const void *host, size_t size);

/* A group set-up that proves which kind of device runs the kernels. */
int set_up(void **state);

int run_conventions(void);
int run_descriptors(void);
int run_random_maps(void);
