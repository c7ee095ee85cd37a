/* Builds flang's options for OpenMP offloading. Those that never change are in
 * src/compiler/config/flang.cfg. */
#include "cli/compile/flang.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/compile/compiler_options.h"
#include "cli/compile/toolchains/toolchain.h"
#include "cli/compile/tools.h"

static void require_plugin(void) {
  const char *path = string_format("%s/lib/lighter/flang/lighter-hlfir.so", cli_prefix());
  if (access(path, F_OK))
    exit(
        cli_fail(CLI_NOT_FOUND,
                 "there is no %s: Lighter was built without its plugin for flang; install Debian's "
                 "packages llvm-" LT_LLVM_VERSION "-dev, libflang-" LT_LLVM_VERSION
                 "-dev and libmlir-" LT_LLVM_VERSION "-dev, and build it again",
                 path));
}

/* flang's compiler reads the source once for the host and once for each device, so standard input
 * has to become a file. */
static void buffer_standard_input(const struct request *request) {
  bool is_used = false;
  const struct strings *forwarded = &request->forwarded;
  for (size_t i = 0; i < forwarded->count; i += 1 + option_takes_value(forwarded->items[i]))
    is_used |= !strcmp(forwarded->items[i], "-");
  if (!is_used || request->show)
    return;
  int file = memfd_create("source", MFD_CLOEXEC);
  char piece[4096];
  ssize_t length = -1;
  while (file >= 0 && (length = read(STDIN_FILENO, piece, sizeof piece)) > 0 &&
         lt_file_write_open(file, piece, (size_t)length))
    continue;
  if (length || dup2(file, STDIN_FILENO) < 0)
    exit(cli_fail(CLI_FAILED, "cannot read standard input: %s", strerror(errno)));
}

/* flang has no option that lists the architectures of one triple. The programs in
 * src/compiler/flang/tools, which it runs to find the machine's GPUs, print these variables. */
static void set_architectures(struct openmp_build *build) {
  for (size_t i = vendor_count(); i-- > 0;) {
    const struct lt_vendor *vendor = lt_vendor_at(i);
    const char *variable = toolchain_of(vendor)->flang_arch_variable;
    if (variable && targets_have_vendor(&build->targets, vendor))
      invocation_setenv(&build->invocation, variable, targets_join(&build->targets, vendor));
  }
}

static void add_link_options(struct openmp_build *build) {
  const struct lt_vendor *vendor;
  for (size_t i = 0; (vendor = lt_vendor_at(i)); i++)
    if (toolchain_of(vendor)->add_flang_link_options)
      toolchain_of(vendor)->add_flang_link_options(build);
  /* The CPU's image stays machine code, since it holds Fortran's run-time library. */
  for (size_t i = 0; (vendor = lt_vendor_at(i)); i++)
    if (build->request->jit && !vendor->is_host)
      STRINGS_ADD(&build->invocation.command, string_format("-Xoffload-linker-%s", vendor->triple),
                  "--lto-emit-llvm");
}

void flang_add_options(struct openmp_build *build) {
  require_plugin();
  buffer_standard_input(build->request);
  STRINGS_ADD(&build->invocation.command,
              string_format("--config=%s", tools_installed_file("flang.cfg")), "-fopenmp",
              targets_triples_option(&build->targets));
  set_architectures(build);
  if (!build->request->stops_before_link)
    add_link_options(build);
}
