/* Switches between fibres: in assembly on x86-64, and with swapcontext elsewhere. AddressSanitizer
 * and ThreadSanitizer are told of each switch. */
#include "backends/cpu/fibre.h"

#include <signal.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>

static void note_made(struct lt_fibre *fibre) { fibre->sanitizer = NULL; }
static void note_adopted(struct lt_fibre *fibre) { fibre->sanitizer = NULL; }

static void note_destroyed(struct lt_fibre *fibre) {
  __asan_unpoison_memory_region(fibre->stack, fibre->stack_size);
}

static void note_leaving(struct lt_fibre *from, struct lt_fibre *to) {
  to->resumer = from;
  __sanitizer_start_switch_fiber(&from->sanitizer, to->stack, to->stack_size);
}

/* This is also how an adopted fibre learns where its stack is. */
static void note_arrived(struct lt_fibre *fibre) {
  __sanitizer_finish_switch_fiber(fibre->sanitizer, &fibre->resumer->stack,
                                  &fibre->resumer->stack_size);
}
#elif defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>

#define MAX_FIBRES 4096 /* ThreadSanitizer counts fibres as threads, and may allow only 8,128 */

/* These are macros, since a function would be entered on one fibre's shadow stack and left on
 * another's. */
#define note_made(fibre) ((fibre)->sanitizer = __tsan_create_fiber(0))
#define note_adopted(fibre) ((fibre)->sanitizer = __tsan_get_current_fiber())
#define note_destroyed(fibre) __tsan_destroy_fiber((fibre)->sanitizer)
#define note_leaving(from, to) __tsan_switch_to_fiber((to)->sanitizer, 0)
#define note_arrived(fibre) (void)(fibre)
#else
#define note_made(fibre) (void)(fibre)
#define note_adopted(fibre) (void)(fibre)
#define note_destroyed(fibre) (void)(fibre)
#define note_leaving(from, to) (void)(from)
#define note_arrived(fibre) (void)(fibre)
#endif

#ifndef MAX_FIBRES
#define MAX_FIBRES SIZE_MAX
#endif
const size_t lt_max_fibres = MAX_FIBRES;

static void begin(struct lt_fibre *fibre) {
  note_arrived(fibre);
  fibre->function(fibre);
  __builtin_trap();
}

#ifdef LT_PORTABLE_FIBRES
/* makecontext passes only ints. */
static void begin_from_halves(unsigned high, unsigned low) {
  begin((struct lt_fibre *)((uintptr_t)high << 32 | low));
}

static void prepare(struct lt_fibre *fibre, char *stack, size_t size) {
  getcontext(&fibre->context);
  fibre->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  fibre->context.uc_link = NULL;
  makecontext(&fibre->context, (void (*)(void))begin_from_halves, 2,
              (unsigned)((uintptr_t)fibre >> 32), (unsigned)(uintptr_t)fibre);
}

/* swapcontext restores a signal mask, but the fibre may have last run on a thread with a different
 * mask. The current thread's is kept. */
#define jump(from, to)                                            \
  (pthread_sigmask(SIG_SETMASK, NULL, &(to)->context.uc_sigmask), \
   swapcontext(&(from)->context, &(to)->context))
#else
/* What lt_fibre_jump leaves on a stack: the registers that a callee must preserve. */
struct saved {
  void *r15, *r14, *r13;
  void (*r12)(struct lt_fibre *);
  struct lt_fibre *rbx;
  void *rbp;
  void (*resume)(void);
};

void lt_fibre_jump(void **save_stack_pointer, void *stack_pointer);
void lt_fibre_first_frame(void);

__asm__(".pushsection .text\n"
        ".globl lt_fibre_jump, lt_fibre_first_frame\n"
        ".hidden lt_fibre_jump, lt_fibre_first_frame\n"
        ".type lt_fibre_jump, @function\n"
        ".p2align 4\n"
        "lt_fibre_jump:\n"
        "  .cfi_startproc\n"
        "  .irp r, rbp, rbx, r12, r13, r14, r15\n"
        "    push %\\r\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "  .endr\n"
        "  mov %rsp, (%rdi)\n"
        "  mov %rsi, %rsp\n"
        "  .irp r, r15, r14, r13, r12, rbx, rbp\n"
        "    pop %\\r\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "  .endr\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".size lt_fibre_jump, . - lt_fibre_jump\n"
        ".type lt_fibre_first_frame, @function\n"
        "lt_fibre_first_frame:\n"
        "  .cfi_startproc\n"
        "  .cfi_undefined rip\n" /* backtraces end here */
        "  mov %rbx, %rdi\n"
        "  call *%r12\n"
        "  .cfi_endproc\n"
        ".size lt_fibre_first_frame, . - lt_fibre_first_frame\n"
        ".popsection");

static void prepare(struct lt_fibre *fibre, char *stack, size_t size) {
  struct saved *saved = (struct saved *)(stack + size) - 1;
  *saved = (struct saved){.r12 = begin, .rbx = fibre, .resume = lt_fibre_first_frame};
  fibre->stack_pointer = saved;
}

#define jump(from, to) lt_fibre_jump(&(from)->stack_pointer, (to)->stack_pointer)
#endif

void lt_fibre_create(struct lt_fibre *fibre, void *stack, size_t size,
                     void (*function)(struct lt_fibre *)) {
  fibre->function = function;
  fibre->stack = stack;
  fibre->stack_size = size;
  prepare(fibre, stack, size);
  note_made(fibre);
}

void lt_fibre_destroy(struct lt_fibre *fibre) { note_destroyed(fibre); }
void lt_fibre_adopt(struct lt_fibre *fibre) { note_adopted(fibre); }

void lt_fibre_switch(struct lt_fibre *from, struct lt_fibre *to) {
  note_leaving(from, to);
  jump(from, to);
  note_arrived(from);
}
