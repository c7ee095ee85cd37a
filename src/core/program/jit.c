/* Turns bitcode into machine code by running the vendor's toolchain in a scratch folder: clang, and
 * then a linker or ptxas. The cache's key covers the bitcode, the target and the tools. */
#include "core/program/jit.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/settings.h"
#include "base/tools.h"
#include "base/trust.h"
#include "core/program/cache.h"
#include "core/vendors.h"

/* This is part of each cache key, and must change whenever the commands below do. */
#define COMMANDS_VERSION "3"

enum { MAX_ARGUMENTS = 32 };
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* One compilation. It is on the heap, since an application's thread may have too small a stack. */
struct job {
  const struct lt_image *image;
  const struct lt_vendor *vendor;
  bool changes_processor; /* the bitcode was made for another processor than the device's */
  struct lt_name processor;
  struct lt_path target_option; /* --target=, with the vendor's triple */
  struct lt_path clang, ptxas, nvlink, folder, log;
  struct lt_path plugin, vendor_folder; /* either may be empty */
  struct lt_path input, output;         /* of the current step */
};

/* Runs a tool on the previous step's output, to make the file `output_name` in the scratch
 * folder. */
static lt_status run_step(struct job *job, const char *const *command, const char *const *options,
                          const char *output_name, enum lt_error_code code) {
  job->input = job->output;
  job->output = lt_path("%s/%s", job->folder.text, output_name);
  const char *const *parts[] = {command, LIST(job->input.text, "-o", job->output.text), options};
  const char *arguments[MAX_ARGUMENTS] = {0}, **next = arguments;
  for (size_t i = 0; i < LT_COUNT(parts); i++)
    for (const char *const *word = parts[i]; *word; word++)
      *next++ = *word;
  return lt_tool_run(arguments, job->output.text, job->log.text, code);
}

/* LLVM's OpenMP optimiser and Lighter's OpenMP passes ran when the program was linked. They are not
 * designed to run on their own output, so they are off here. */
static lt_status compile(struct job *job, const char *const *options, const char *output_name) {
  struct lt_path plugin = lt_path("-fpass-plugin=%s", job->plugin.text);
  struct lt_path standalone = lt_path("-lighter-standalone=%s", job->vendor_folder.text);
  return run_step(job,
                  LIST(job->clang.text, "--no-default-config", "-fno-crash-diagnostics", "-w",
                       "-O3", "-mllvm", "-openmp-opt-disable",
                       job->plugin.text[0] ? plugin.text : NULL, "-mllvm", standalone.text),
                  options, output_name, LT_ERR_COMPILE_FAILURE);
}

static lt_status link_with(struct job *job, const char *const *options) {
  return run_step(job, LIST(job->clang.text, "--no-default-config"), options, "image",
                  LT_ERR_LINK_FAILURE);
}

/* -lineinfo changes no machine code, and lets a profiler or debugger show source lines. */
static lt_status assemble(struct job *job, const char *mode, const char *output_name) {
  return run_step(job, LIST(job->ptxas.text), LIST("-arch", job->processor.text, "-lineinfo", mode),
                  output_name, LT_ERR_ASSEMBLE_FAILURE);
}

/* Builds through nvlink, because only nvlink marks a kernel whose stack it cannot bound, and that
 * mark is what gets a recursive kernel a larger stack. Returns false if the PTX has no device
 * function, or cannot be built this way. */
static bool assemble_and_link(struct job *job) {
  char *text;
  size_t size;
  if (lt_file_read(job->output.text, &text, &size))
    return false;
  bool has_calls =
      strstr(text, "\n.func") || strstr(text, "\n.visible .func") || strstr(text, "\n.weak .func");
  free(text);
  if (!has_calls || assemble(job, "-c", "image.cubin"))
    return false;
  return lt_file_is_runnable(job->nvlink.text) && !lt_trust_check(job->nvlink.text) &&
         !run_step(job, LIST(job->nvlink.text), LIST("-arch", job->processor.text), "image",
                   LT_ERR_LINK_FAILURE);
}

/* clang writes the newest version of PTX that both it and the toolkit know. */
static lt_status build_with_ptxas(struct job *job) {
  LT_TRY(compile(job,
                 LIST(job->target_option.text, lt_path("-march=%s", job->processor.text).text,
                      lt_path("--cuda-path=%s", job->vendor_folder.text).text, "-nogpulib", "-S",
                      lt_tool_ptx_option(job->processor.text)),
                 "image.ptx"));
  if (assemble_and_link(job))
    return NULL;
  job->output = lt_path("%s/image.ptx", job->folder.text);
  return assemble(job, NULL, "image");
}

static lt_status build_with_lld(struct job *job) {
  LT_TRY(lt_tool_require(job->clang.text, "bin/ld.lld", "lld-" LT_LLVM_VERSION));
  if (job->changes_processor && !job->plugin.text[0])
    return lt_fail(
        LT_ERR_HOST_TOOL_NOT_FOUND,
        "bitcode for another processor needs Lighter's compiler passes: install Debian's "
        "packages llvm-" LT_LLVM_VERSION "-dev and g++, and build Lighter again");
  struct lt_path processor = lt_path("-mcpu=%s", job->processor.text);
  LT_TRY(compile(job,
                 LIST(job->target_option.text, processor.text, "-nogpulib", "-c",
                      job->changes_processor ? "-mllvm=-lighter-change-processor" : NULL),
                 "image.o"));
  return link_with(job, LIST(job->target_option.text, processor.text, "-nogpulib", "-nostdlib"));
}

static lt_status build_for_host(struct job *job) {
  bool uses_openmp = memmem(job->image->bytes, job->image->size, "__kmpc_", strlen("__kmpc_"));
  LT_TRY(compile(job, LIST("-fPIC", "-c"), "image.o"));
  return link_with(job, LIST("--driver-mode=g++", "-shared", "-Wl,-Bsymbolic,--as-needed",
                             uses_openmp ? "-fopenmp" : "-fno-openmp"));
}

static lt_status run_toolchain(struct job *job) {
  switch (job->vendor->toolchain) {
  case LT_TOOLCHAIN_HOST:
    return build_for_host(job);
  case LT_TOOLCHAIN_PTXAS:
    return build_with_ptxas(job);
  case LT_TOOLCHAIN_LLD:
    return build_with_lld(job);
  }
  __builtin_unreachable();
}

static lt_status build_in_folder(struct job *job, char **code, size_t *size) {
  job->log = lt_path("%s/log", job->folder.text);
  job->output = lt_path("%s/image.bc", job->folder.text);
  LT_TRY(lt_file_write(job->output.text, job->image->bytes, job->image->size));
  LT_TRY(run_toolchain(job));
  return lt_file_read(job->output.text, code, size);
}

static lt_status build(struct job *job, char **code, size_t *size) {
  LT_TRY(lt_scratch_make(&job->folder));
  lt_status error = build_in_folder(job, code, size);
  lt_scratch_remove(job->folder.text);
  return error;
}

/* Identifies a tool by its size, date and real path. Asking for its version would start a process
 * on every run. */
static struct lt_digest tool_digest(const char *tool) {
  struct stat status = {0};
  stat(tool, &status);
  struct lt_path text = lt_path("%lld %lld %s", (long long)status.st_size,
                                (long long)status.st_mtime, lt_path_above(tool, 0).text);
  return lt_sha256(text.text, strlen(text.text));
}

static struct lt_digest key_for(const struct job *job) {
  struct lt_path target =
      lt_path(COMMANDS_VERSION " %s %d", job->processor.text, job->changes_processor);
  struct lt_digest parts[] = {lt_sha256(job->image->bytes, job->image->size),
                              lt_sha256(target.text, strlen(target.text)),
                              tool_digest(job->clang.text),
                              tool_digest(job->ptxas.text),
                              tool_digest(job->nvlink.text),
                              tool_digest(job->plugin.text),
                              tool_digest(job->vendor_folder.text)};
  return lt_sha256(parts, sizeof parts);
}

static lt_status read_code(const char *code, size_t size, struct lt_image *out) {
  struct lt_bundle bundle;
  LT_TRY(lt_bundle_parse(code, size, &bundle));
  lt_status error = bundle.images[0].format == LT_FORMAT_ELF
                        ? lt_image_unpack(&bundle.images[0], out)
                        : lt_fail(LT_ERR_INVALID_BINARY, "it is not machine code");
  lt_bundle_free(&bundle);
  return error;
}

/* The plugin with Lighter's passes is in liblighter's folder, if it was built. */
static void find_plugin(struct job *job) {
  static const char marker;
  Dl_info place;
  struct link_map *self = NULL;
  if (!dladdr1(&marker, &place, (void **)&self, RTLD_DL_LINKMAP))
    return;
  /* The loader knows a library's folder whatever the working directory has become. */
  if (!self->l_name[0] || dlinfo(self, RTLD_DI_ORIGIN, job->plugin.text))
    job->plugin = lt_path_above(place.dli_fname, 1);
  job->plugin = lt_path("%s/lighter-passes.so", job->plugin.text);
  if (access(job->plugin.text, R_OK))
    job->plugin.text[0] = '\0';
}

static lt_status find_tools(struct job *job) {
  LT_TRY(lt_tool_find(LT_TOOL_CLANG, &job->clang));
  find_plugin(job);
  switch (job->vendor->toolchain) {
  case LT_TOOLCHAIN_HOST:
    break;
  case LT_TOOLCHAIN_LLD: {
    const char *rocm = lt_trust_folder("ROCM_PATH", lt_settings()->rocm_path);
    if (rocm)
      job->vendor_folder = lt_path("%s", rocm);
    break;
  }
  case LT_TOOLCHAIN_PTXAS:
    LT_TRY(lt_tool_find(LT_TOOL_PTXAS, &job->ptxas));
    job->nvlink = lt_path("%s/nvlink", lt_path_above(job->ptxas.text, 1).text);
    job->vendor_folder = lt_path_above(job->ptxas.text, 2);
    break;
  }
  return NULL;
}

static lt_status find_or_compile(struct job *job, struct lt_image *out) {
  LT_TRY(find_tools(job));
  struct lt_cache_slot slot;
  size_t size = 0;
  char *code = lt_cache_open(key_for(job), &slot, &size);
  bool was_cached = code;
  lt_status error = was_cached ? NULL : build(job, &code, &size);
  if (!error) {
    error = read_code(code, size, out);
    if (error)
      error = lt_error_wrap(error, "what the compiler made cannot be used");
  }
  if (!error && !was_cached)
    lt_cache_store(&slot, code, size);
  lt_cache_close(&slot);
  free(code);
  if (!error)
    lt_log(LT_LOG_INFO,
           was_cached ? "found the %s in the cache, built for %s" : "compiled the %s for %s",
           lt_image_name(job->image).text, job->processor.text);
  return error;
}

lt_status lt_jit_replace(struct lt_image *image, const struct lt_target *device) {
  const struct lt_vendor *vendor = lt_vendor_of(device->family);
  if (!vendor)
    return lt_fail(LT_ERR_UNSUPPORTED, "no toolchain compiles bitcode for this device");
  struct job *job = calloc(1, sizeof *job);
  if (!job)
    return &lt_no_host_memory;
  struct lt_target target = *device;
  target.variant = image->target.variant;
  job->image = image;
  job->vendor = vendor;
  job->target_option = lt_path("--target=%s", vendor->triple);
  job->changes_processor = image->target.processor != target.processor;
  job->processor = lt_target_name(&target);
  struct lt_image compiled;
  lt_status error = find_or_compile(job, &compiled);
  free(job);
  if (error)
    return error;
  free((void *)image->bytes);
  *image = compiled;
  return NULL;
}
