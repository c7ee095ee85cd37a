/* Chooses the targets from the options, LIGHTER_OFFLOAD_ARCH, the objects that are linked and this
 * machine's devices. */
#include "cli/compile/target_choice.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "cli/compile/build_systems.h"
#include "core/device/device.h"

/* Leaves xnack and sramecc unspecified, so that the code runs however the machine is set
 * up later. */
static bool add_device(struct lt_device *device, void *targets) {
  const struct lt_target *found = &device->info.target;
  targets_add(targets, &(struct lt_target){.family = found->family, .processor = found->processor});
  return true;
}

static void add_host(struct targets *targets) {
  const struct lt_vendor *vendor;
  for (size_t i = 0; (vendor = lt_vendor_at(i)); i++)
    if (vendor->is_host)
      targets_add(targets, &(struct lt_target){.family = vendor->family});
}

static bool parse_gpu(const char *name, struct lt_target *out) {
  const struct lt_vendor *vendor = lt_target_parse(name, out) ? lt_vendor_of(out->family) : NULL;
  return vendor && !vendor->is_host;
}

/* `source` is the option or setting that has the name, for the error message. */
static void add_name(struct targets *targets, const char *typed, const char *source) {
  struct lt_target gpu;
  char *name = string_format("%s", typed);
  for (char *at = name; *at; at++)
    *at = (char)tolower((unsigned char)*at);
  if (!strcmp(name, "native"))
    lt_devices_visit(LT_ALL_FAMILIES, add_device, targets);
  else if (!strcmp(name, HOST_TARGET_NAME))
    add_host(targets);
  else if (parse_gpu(name, &gpu))
    targets_add(targets, &gpu);
  else
    exit(cli_fail(CLI_USAGE_ERROR,
                  "\"%s\" in %s is not an architecture: expected native, cpu, or a GPU such as "
                  "sm_90, gfx90a or gfx90a:xnack+",
                  typed, source));
}

static void add_list(struct targets *targets, const char *list, const char *source) {
  struct strings names = {0};
  strings_add_split(&names, list);
  if (!names.count) /* an empty list is reported as a bad name */
    strings_add(&names, list);
  for (size_t i = 0; i < names.count; i++)
    add_name(targets, names.items[i], source);
}

static struct targets from_options(const struct request *request) {
  struct targets targets = {.origin =
                                request->triples.count ? "-fopenmp-targets" : "--offload-arch"};
  for (size_t i = 0; i < request->arch_lists.count; i++)
    add_list(&targets, request->arch_lists.items[i], "--offload-arch");
  for (size_t i = 0; i < request->triples.count; i++) {
    const struct lt_vendor *vendor = vendor_of_triple(request->triples.items[i]);
    if (vendor && vendor->is_host)
      add_host(&targets);
  }
  return targets;
}

/* A triple that comes without an architecture means that vendor's targets in the link's objects, or
 * else its devices in this machine. */
static void complete_triple(struct targets *targets, const char *triple,
                            const struct targets *linked) {
  const struct lt_vendor *vendor = vendor_of_triple(triple);
  if (!vendor)
    exit(cli_fail(CLI_USAGE_ERROR,
                  "Lighter cannot build for -fopenmp-targets=%s: set LIGHTER_OFFLOAD_ARCH to "
                  "replace it, as in LIGHTER_OFFLOAD_ARCH=sm_90,gfx90a,cpu",
                  triple));
  if (targets_have_vendor(targets, vendor))
    return;
  for (size_t i = 0; i < linked->count; i++)
    if (linked->items[i].vendor == vendor)
      targets_add(targets, &linked->items[i].architecture);
  if (!targets_have_vendor(targets, vendor))
    lt_devices_visit(1U << vendor->family, add_device, targets);
  if (!targets_have_vendor(targets, vendor))
    exit(cli_fail(CLI_USAGE_ERROR,
                  "-fopenmp-targets=%s names no GPU, and this machine has none of that kind: add "
                  "--offload-arch=%s, or set LIGHTER_OFFLOAD_ARCH",
                  triple, vendor->example_architecture));
}

/* Warns of the targets that the options ask for and the setting leaves out. */
static void warn_of_replaced(const struct request *request, const struct targets *setting) {
  struct targets asked = from_options(request);
  struct strings built = targets_names(setting, NULL), lost = {0};
  for (size_t i = 0; i < asked.count; i++)
    if (!strings_contain(&built, asked.items[i].name))
      strings_add(&lost, asked.items[i].name);
  for (size_t i = 0; i < request->triples.count; i++) {
    const struct lt_vendor *vendor = vendor_of_triple(request->triples.items[i]);
    if (!targets_have_vendor(&asked, vendor) && !targets_have_vendor(setting, vendor))
      strings_add(&lost, request->triples.items[i]);
  }
  if (lost.count)
    cli_fail(0, "warning: building for %s, as %s says, and not for %s, as -fopenmp-targets says",
             targets_join(setting, NULL), setting->origin, strings_join(&lost, ","));
}

/* The result has no origin if LIGHTER_OFFLOAD_ARCH is neither set nor saved for this build. */
static struct targets from_setting(const struct request *request) {
  struct targets targets = {.origin = "LIGHTER_OFFLOAD_ARCH"};
  const char *list = lt_compile_settings().offload_arch;
  if (!list) {
    list = build_system_load_targets(request);
    targets.origin = "LIGHTER_OFFLOAD_ARCH (when CMake configured)";
  }
  if (!list)
    return (struct targets){0};
  add_list(&targets, list, targets.origin);
  return targets;
}

/* If the objects have CPU code alone, any sources in the command are still built for this machine's
 * GPUs. */
static struct targets from_objects(const struct request *request, const struct targets *linked) {
  if (!request->has_source || targets_have_gpu(linked))
    return *linked;
  struct targets targets = {0};
  add_host(&targets);
  lt_devices_visit(LT_ALL_FAMILIES, add_device, &targets);
  if (targets_have_gpu(&targets))
    targets.origin = "the default, native,";
  return targets;
}

/* -fopenmp-targets was written for plain clang, often by someone else, so the setting replaces it
 * and the architectures beside it. --offload-arch alone is Lighter's own option, and overrides the
 * setting. */
static struct targets choose(const struct request *request, const struct targets *linked) {
  if (request->arch_lists.count && !request->triples.count)
    return from_options(request);
  struct targets targets = from_setting(request);
  if (targets.origin) {
    warn_of_replaced(request, &targets);
  } else if (request->triples.count) {
    targets = from_options(request);
    for (size_t i = 0; i < request->triples.count; i++)
      complete_triple(&targets, request->triples.items[i], linked);
  } else if (linked->count) {
    targets = from_objects(request, linked);
  } else {
    lt_devices_visit(LT_ALL_FAMILIES, add_device, &targets);
  }
  return targets;
}

struct targets targets_choose(const struct request *request, const struct targets *linked) {
  struct targets targets = choose(request, linked), removed = {0};
  for (size_t i = 0; i < request->removed_arch_lists.count; i++)
    add_list(&removed, request->removed_arch_lists.items[i], "--no-offload-arch");
  for (size_t i = 0; i < removed.count; i++)
    targets_remove(&targets, &removed.items[i].architecture);
  if (!targets.count)
    exit(cli_fail(CLI_USAGE_ERROR, "%s: name one, as in --offload-arch=sm_90",
                  request->removed_arch_lists.count
                      ? "--no-offload-arch leaves no architecture to build for"
                      : "there is no device here to build for"));
  return targets;
}
