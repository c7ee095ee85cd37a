/* Turns lists of architectures and triples into the targets to build for. */
#include "cli/compile/openmp.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "core/device/device.h"

static void mark(struct targets *targets, const struct lt_target *target, bool wanted) {
  if (target->family == LT_FAMILY_CPU) {
    targets->cpu = wanted;
    return;
  }
  struct words *names = target->family == LT_FAMILY_NVIDIA ? &targets->nvidia : &targets->amd;
  struct lt_name name = lt_target_name(target);
  struct words kept = {0};
  if (wanted && !words_have(names, name.text))
    words_add(names, word_format("%s", name.text));
  if (wanted)
    return;
  for (size_t i = 0; i < names->count; i++)
    if (strcmp(names->items[i], name.text) != 0)
      words_add(&kept, names->items[i]);
  *names = kept;
}

void targets_add(struct targets *targets, const struct lt_target *target) {
  mark(targets, target, true);
}

bool targets_have(const struct targets *targets, enum lt_family family) {
  return family == LT_FAMILY_CPU      ? targets->cpu
         : family == LT_FAMILY_NVIDIA ? targets->nvidia.count > 0
                                      : family == LT_FAMILY_AMD && targets->amd.count > 0;
}

struct words targets_names(const struct targets *targets) {
  struct words names = {0};
  words_add_all(&names, targets->nvidia.items);
  words_add_all(&names, targets->amd.items);
  if (targets->cpu)
    words_add(&names, "cpu");
  return names;
}

const char *targets_list(const struct targets *targets) {
  struct words names = targets_names(targets);
  return words_join(&names, ",");
}

enum lt_family compile_triple_family(const char *triple) {
  const char *processor = word_format("%.*s-", (int)strcspn(triple, "-"), triple);
  return !strcmp(processor, "nvptx64-")               ? LT_FAMILY_NVIDIA
         : !strcmp(processor, "amdgcn-")              ? LT_FAMILY_AMD
         : word_starts(COMPILE_CPU_TRIPLE, processor) ? LT_FAMILY_CPU
                                                      : LT_FAMILY_UNKNOWN;
}

struct marking {
  struct targets *targets;
  bool wanted;
};

/* Code that leaves xnack and sramecc open runs however the machine is set up later. */
static bool mark_device(struct lt_device *device, void *data) {
  const struct marking *marking = data;
  const struct lt_target *target = &device->info.target;
  mark(marking->targets,
       &(struct lt_target){.family = target->family, .processor = target->processor},
       marking->wanted);
  return true;
}

static void mark_name(struct targets *targets, const char *typed, const char *source, bool wanted) {
  struct lt_target target = {.family = LT_FAMILY_CPU};
  char *name = word_format("%s", typed);
  for (char *at = name; *at; at++)
    *at = (char)tolower((unsigned char)*at);
  if (!strcmp(name, "native"))
    lt_devices_visit(LT_ALL_FAMILIES, mark_device, &(struct marking){targets, wanted});
  else if (!strcmp(name, "cpu") ||
           (lt_target_parse(name, &target) && target.family != LT_FAMILY_CPU))
    mark(targets, &target, wanted);
  else
    exit(cli_fail(CLI_USAGE_ERROR,
                  "\"%s\" in %s is not an architecture: expected native, cpu, or a GPU such as "
                  "sm_90, gfx90a or gfx90a:xnack+",
                  typed, source));
}

static void mark_list(struct targets *targets, const char *list, const char *source, bool wanted) {
  struct words names = {0};
  words_add_list(&names, list);
  if (!names.count)
    words_add(&names, list);
  for (size_t i = 0; i < names.count; i++)
    mark_name(targets, names.items[i], source, wanted);
}

static struct targets listed_in_options(const struct request *request) {
  struct targets targets = {.origin =
                                request->triples.count ? "-fopenmp-targets" : "--offload-arch"};
  for (size_t i = 0; i < request->arch_lists.count; i++)
    mark_list(&targets, request->arch_lists.items[i], "--offload-arch", true);
  for (size_t i = 0; i < request->triples.count; i++)
    targets.cpu |= compile_triple_family(request->triples.items[i]) == LT_FAMILY_CPU;
  return targets;
}

/* A triple that comes without a GPU means those of the link's objects, or else of this machine. */
static void complete_triple(struct targets *targets, const char *triple,
                            const struct targets *linked) {
  enum lt_family family = compile_triple_family(triple);
  if (family == LT_FAMILY_UNKNOWN)
    exit(cli_fail(CLI_USAGE_ERROR,
                  "Lighter cannot build for -fopenmp-targets=%s: set LIGHTER_OFFLOAD_ARCH to "
                  "replace it, as in LIGHTER_OFFLOAD_ARCH=sm_90,gfx90a,cpu",
                  triple));
  if (!targets_have(targets, family) && family == LT_FAMILY_NVIDIA)
    targets->nvidia = linked->nvidia;
  if (!targets_have(targets, family) && family == LT_FAMILY_AMD)
    targets->amd = linked->amd;
  if (!targets_have(targets, family))
    lt_devices_visit(1U << family, mark_device, &(struct marking){targets, true});
  if (!targets_have(targets, family))
    exit(cli_fail(CLI_USAGE_ERROR,
                  "-fopenmp-targets=%s names no GPU, and this machine has none of that kind: add "
                  "--offload-arch=%s, or set LIGHTER_OFFLOAD_ARCH",
                  triple, family == LT_FAMILY_AMD ? "gfx90a" : "sm_90"));
}

static void warn_of_replaced(const struct request *request, const struct targets *preset) {
  struct targets listed = listed_in_options(request);
  struct words asked = targets_names(&listed), built = targets_names(preset), lost = {0};
  for (size_t i = 0; i < asked.count; i++)
    if (!words_have(&built, asked.items[i]))
      words_add(&lost, asked.items[i]);
  for (size_t i = 0; i < request->triples.count; i++) {
    enum lt_family family = compile_triple_family(request->triples.items[i]);
    if (!targets_have(&listed, family) && !targets_have(preset, family))
      words_add(&lost, request->triples.items[i]);
  }
  if (lost.count)
    cli_fail(0, "warning: building for %s, as %s says, and not for %s, as -fopenmp-targets says",
             targets_list(preset), preset->origin, words_join(&lost, ","));
}

/* No origin if there is no such setting. */
static struct targets preset_targets(const struct request *request) {
  struct targets targets = {.origin = "LIGHTER_OFFLOAD_ARCH"};
  const char *list = lt_compile_settings().offload_arch;
  if (!list) {
    list = compile_recall_for_cmake(request);
    targets.origin = "LIGHTER_OFFLOAD_ARCH (when CMake configured)";
  }
  if (!list)
    return (struct targets){0};
  mark_list(&targets, list, targets.origin, true);
  return targets;
}

/* An object for the CPU alone must not cost the command's sources this machine's GPUs. */
static struct targets adopt(const struct request *request, const struct targets *linked) {
  if (!request->has_source || linked->nvidia.count || linked->amd.count)
    return *linked;
  struct targets targets = {.cpu = true};
  mark_name(&targets, "native", "", true);
  if (targets.nvidia.count || targets.amd.count)
    targets.origin = "the default, native,";
  return targets;
}

/* -fopenmp-targets was written for plain clang, often by someone else, so the setting replaces it
 * and the GPUs beside it. --offload-arch alone is Lighter's own option, and beats the setting. */
static struct targets choose(const struct request *request, const struct targets *linked) {
  if (request->arch_lists.count && !request->triples.count)
    return listed_in_options(request);
  struct targets targets = preset_targets(request);
  if (targets.origin) {
    warn_of_replaced(request, &targets);
  } else if (request->triples.count) {
    targets = listed_in_options(request);
    for (size_t i = 0; i < request->triples.count; i++)
      complete_triple(&targets, request->triples.items[i], linked);
  } else if (targets_names(linked).count) {
    targets = adopt(request, linked);
  } else {
    mark_name(&targets, "native", "", true);
  }
  return targets;
}

struct targets compile_choose_targets(const struct request *request, const struct targets *linked) {
  lt_log_default_to_stderr();
  struct targets targets = choose(request, linked);
  for (size_t i = 0; i < request->removed_arch_lists.count; i++)
    mark_list(&targets, request->removed_arch_lists.items[i], "--no-offload-arch", false);
  if (!targets_names(&targets).count)
    exit(cli_fail(CLI_USAGE_ERROR, "%s: name one, as in --offload-arch=sm_90",
                  request->removed_arch_lists.count
                      ? "--no-offload-arch leaves no architecture to build for"
                      : "there is no device here to build for"));
  return targets;
}
