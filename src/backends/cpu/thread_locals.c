/* Wraps the loader's __tls_get_addr for CPU images, so that it preserves the AVX-512 registers.
 *
 * clang keeps values in zmm16 to zmm31 and the mask registers across that call, although any call
 * may overwrite them. A thread's first such call allocates, and an allocator that calls memset does
 * overwrite them. Every kernel.h kernel has thread-local ids, so it would lose its parameters. */
#include "backends/cpu/internal.h"

#if defined(__x86_64__)
#include <dlfcn.h>

struct thread_local_index {
  uintptr_t module, offset;
};

typedef char *lookup(const struct thread_local_index *index);
static _Atomic(lookup *) loaders_lookup;

/* The loader reuses the numbers of unloaded modules, so each unload starts a new epoch, and a
 * thread's cached lookup is valid only in its own. */
__attribute__((used)) static _Atomic uint64_t epoch;

/* The module that this thread asked for last. No module has the number 0. */
__attribute__((used)) static LT_THREAD_LOCAL struct {
  uintptr_t module;
  uint64_t epoch;
  char *block;
} latest;

__attribute__((used)) static char *ask_loader(const struct thread_local_index *index) {
  uint64_t now = atomic_load(&epoch);
  char *address = atomic_load(&loaders_lookup)(index);
  latest.module = index->module;
  latest.epoch = now;
  latest.block = address - index->offset;
  return address;
}

/* Answers from `latest`, or saves the registers around ask_loader. It is assembly, because a
 * compiler or a sanitizer may use those registers anywhere in C code. */
__attribute__((visibility("hidden"))) void lt_cpu_look_up_thread_local(void);

__asm__(".pushsection .text\n"
        ".globl lt_cpu_look_up_thread_local\n"
        ".hidden lt_cpu_look_up_thread_local\n"
        ".type lt_cpu_look_up_thread_local, @function\n"
        ".p2align 4\n"
        "lt_cpu_look_up_thread_local:\n"
        "  .cfi_startproc\n"
        "  endbr64\n"
        "  mov latest@gottpoff(%rip), %rcx\n"
        "  mov (%rdi), %rax\n"
        "  cmp %fs:(%rcx), %rax\n"
        "  jne 1f\n"
        "  mov epoch(%rip), %rax\n"
        "  cmp %fs:8(%rcx), %rax\n"
        "  jne 1f\n"
        "  mov %fs:16(%rcx), %rax\n"
        "  add 8(%rdi), %rax\n"
        "  ret\n"
        "1:push %rbp\n"
        "  .cfi_def_cfa_offset 16\n"
        "  .cfi_offset rbp, -16\n"
        "  mov %rsp, %rbp\n"
        "  .cfi_def_cfa_register rbp\n"
        "  sub $17 * 64, %rsp\n"
        "  and $-64, %rsp\n"
        "  .irp n, 0,1,2,3,4,5,6,7\n"
        "    kmovq %k\\n, \\n * 8(%rsp)\n"
        "  .endr\n"
        "  .irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "    vmovdqa64 %zmm\\n, (\\n - 15) * 64(%rsp)\n"
        "  .endr\n"
        "  call ask_loader\n"
        "  .irp n, 0,1,2,3,4,5,6,7\n"
        "    kmovq \\n * 8(%rsp), %k\\n\n"
        "  .endr\n"
        "  .irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "    vmovdqa64 (\\n - 15) * 64(%rsp), %zmm\\n\n"
        "  .endr\n"
        "  leave\n"
        "  .cfi_def_cfa rsp, 8\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".size lt_cpu_look_up_thread_local, . - lt_cpu_look_up_thread_local\n"
        ".popsection");

lt_status lt_cpu_guard_thread_locals(const struct lt_image *image) {
  static const struct lt_import import = {"__tls_get_addr", lt_cpu_look_up_thread_local};
  if (!__builtin_cpu_supports("avx512bw"))
    return NULL;
  if (!atomic_load(&loaders_lookup)) /* found by name, so that libc stays the only dependency */
    atomic_store(&loaders_lookup, (lookup *)dlsym(RTLD_DEFAULT, import.name));
  return atomic_load(&loaders_lookup) ? lt_image_bind_import(image, &import) : NULL;
}

void lt_cpu_forget_thread_locals(void) { atomic_fetch_add(&epoch, 1); }
#else
lt_status lt_cpu_guard_thread_locals(const struct lt_image *image) {
  (void)image;
  return NULL;
}

void lt_cpu_forget_thread_locals(void) {}
#endif
