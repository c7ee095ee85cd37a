/* Reads which targets each object and archive member of a link was built for, and compares them
 * with each other and with the command's targets. */
#include "cli/compile/inputs.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/common/input.h"
#include "image/contents/objects.h"

/* An object that has kernels. */
struct linked_object {
  struct linked_object *next;
  const char *name, *kernel_prefix;
  struct targets targets;
  bool is_member; /* of an archive, so that the link may leave it out */
};

struct reader {
  struct link_inputs *inputs;
  struct linked_object **last;
  const char *path, *thin_archive;
};

static void read_file(struct reader *reader, const char *path);

static void read_thin_member(struct reader *reader, const char *member) {
  const char *archive = reader->path, *slash = strrchr(archive, '/');
  int folder = slash && member[0] != '/' ? (int)(slash - archive) + 1 : 0;
  if (reader->thin_archive)
    return;
  reader->thin_archive = archive;
  read_file(reader, string_format("%.*s%s", folder, archive, member));
  reader->thin_archive = NULL;
  reader->path = archive;
}

static void add_object(const struct lt_object *object, void *data) {
  struct reader *reader = data;
  if (object->is_elsewhere) {
    read_thin_member(reader, object->member);
    return;
  }
  struct targets targets = {0};
  for (size_t i = 0; i < object->target_count; i++) {
    targets_add(&targets, &object->targets[i]);
    targets_add(&reader->inputs->all_targets, &object->targets[i]);
  }
  bool is_member = object->member || reader->thin_archive;
  if (!is_member && !reader->inputs->targets.count)
    reader->inputs->targets = targets;
  if (!object->kernel_prefix.text[0])
    return;
  struct linked_object *linked = keep_until_exit(malloc(sizeof *linked));
  *linked = (struct linked_object){
      .name = object->member ? string_format("%s(%s)", reader->path, object->member) : reader->path,
      .kernel_prefix = string_format("%s", object->kernel_prefix.text),
      .targets = targets,
      .is_member = is_member};
  *reader->last = linked;
  reader->last = &linked->next;
}

/* Opens only a regular file, since reading a pipe would take its contents from the compiler. */
static bool open_regular(const char *path, struct cli_input *out) {
  struct stat status;
  return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISREG(status.st_mode) &&
         !cli_input_open(path, out);
}

static void read_file(struct reader *reader, const char *path) {
  struct cli_input file;
  if (!open_regular(path, &file))
    return;
  reader->path = path;
  lt_objects_visit(file.bytes, file.size, add_object, reader);
  cli_input_close(&file);
}

/* Returns the archive that -lNAME stands for, or null. */
static const char *find_archive(const struct request *request, const char *name) {
  struct strings folders = {0};
  strings_add_all(&folders, request->library_folders.items);
  const char *setting = getenv("LIBRARY_PATH");
  for (char *rest = setting ? string_format("%s", setting) : NULL; rest;)
    strings_add(&folders, strsep(&rest, ":"));
  for (size_t i = 0; i < folders.count; i++) {
    const char *folder = folders.items[i];
    if (!request->prefers_archives && !access(lt_path("%s/lib%s.so", folder, name).text, F_OK))
      return NULL;
    struct lt_path path =
        name[0] == ':' ? lt_path("%s/%s", folder, name + 1) : lt_path("%s/lib%s.a", folder, name);
    if (!access(path.text, F_OK))
      return string_format("%s", path.text);
  }
  return NULL;
}

struct link_inputs inputs_read(const struct request *request) {
  struct link_inputs inputs = {0};
  if (request->stops_before_link)
    return inputs;
  struct reader reader = {.inputs = &inputs, .last = &inputs.objects};
  for (size_t i = 0; i < request->files.count; i++)
    read_file(&reader, request->files.items[i]);
  for (size_t i = 0; i < request->libraries.count; i++) {
    const char *archive = find_archive(request, request->libraries.items[i]);
    if (archive)
      read_file(&reader, archive);
  }
  const struct linked_object *reference = inputs.objects;
  while (reference && reference->is_member)
    reference = reference->next;
  inputs.reference = reference ? reference : inputs.objects;
  if (inputs.reference)
    inputs.targets = inputs.reference->targets;
  return inputs;
}

static bool features_agree(enum lt_amd_feature one, enum lt_amd_feature other) {
  return one < LT_AMD_OFF || other < LT_AMD_OFF || one == other;
}

/* Returns whether the linker puts the code for one of `targets` into the image for `wanted`. */
static bool covers(const struct targets *targets, const struct target *wanted) {
  const struct lt_target *want = &wanted->architecture;
  for (size_t i = 0; i < targets->count; i++) {
    const struct lt_target *have = &targets->items[i].architecture;
    if (targets->items[i].vendor != wanted->vendor)
      continue;
    if (wanted->vendor->is_host ||
        (want->processor == have->processor && want->variant == have->variant &&
         features_agree(want->xnack, have->xnack) && features_agree(want->sramecc, have->sramecc)))
      return true;
  }
  return false;
}

/* Returns an error message, or null if the object has code for all of `wanted`. */
static const char *describe_mismatch(const struct linked_object *object,
                                     const struct targets *wanted, const char *origin) {
  for (size_t i = 0; i < wanted->count; i++)
    if (!covers(&object->targets, &wanted->items[i]))
      return string_format(
          "error: %s has kernels for %s but not for %s, which %s: build every file "
          "for the same targets",
          object->name, targets_join(&object->targets, NULL), wanted->items[i].name, origin);
  return NULL;
}

/* The link makes an image for each target that the command names and for each that an object has,
 * so the object is checked against both. Returns an error message, or null. */
static const char *find_mismatch(const struct link_inputs *inputs,
                                 const struct linked_object *object,
                                 const struct targets *targets) {
  const char *mismatch =
      describe_mismatch(object, targets,
                        targets->origin ? string_format("%s names", targets->origin)
                                        : string_format("%s has", inputs->reference->name));
  if (mismatch || inputs->reference->is_member)
    return mismatch;
  mismatch = describe_mismatch(object, &inputs->reference->targets,
                               string_format("%s has", inputs->reference->name));
  return mismatch || object->is_member ? mismatch
                                       : describe_mismatch(inputs->reference, &object->targets,
                                                           string_format("%s has", object->name));
}

bool inputs_check_objects(const struct link_inputs *inputs, const struct targets *targets) {
  bool depends_on_link = false;
  for (const struct linked_object *object = inputs->objects; object; object = object->next) {
    const char *mismatch = find_mismatch(inputs, object, targets);
    if (mismatch && !object->is_member)
      exit(cli_fail(CLI_FAILED, "%s", mismatch));
    depends_on_link |= mismatch != NULL;
  }
  return depends_on_link;
}

int inputs_check_members(const struct link_inputs *inputs, const struct targets *targets,
                         const char *output) {
  struct cli_input file;
  const char *mismatch = NULL;
  if (!open_regular(output, &file))
    return 0;
  for (const struct linked_object *object = inputs->objects; object && !mismatch;
       object = object->next) {
    mismatch = find_mismatch(inputs, object, targets);
    if (mismatch && !lt_program_has_kernels(file.bytes, file.size, object->kernel_prefix))
      mismatch = NULL;
  }
  cli_input_close(&file);
  if (!mismatch)
    return 0;
  unlink(output);
  return cli_fail(CLI_FAILED, "%s", mismatch);
}

static bool has_target_construct(const char *path) {
  static const char pattern[] = "^ *# *pragma +omp +(target|(begin +)?metadirective.*target)|"
                                "directive *\\( *target";
  struct cli_input file;
  regex_t regex;
  if (!open_regular(path, &file))
    return !strcmp(path, "-") || !access(path, R_OK); /* a pipe may well have one */
  if (regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB))
    cli_check_alloc(NULL);
  bool found = !regexec(&regex, keep_until_exit(strndup(file.bytes, file.size)), 0, NULL, 0);
  regfree(&regex);
  cli_input_close(&file);
  return found;
}

void inputs_refuse_preprocessed(const struct request *request) {
  if (request->language == LANGUAGE_FORTRAN || request->preprocesses)
    return;
  for (size_t i = 0; i < request->preprocessed.count; i++)
    if (has_target_construct(request->preprocessed.items[i]))
      exit(cli_fail(CLI_FAILED,
                    "error: %s was preprocessed for the host alone, so its target regions would "
                    "get no device code: compile the source itself, and not through distcc",
                    request->preprocessed.items[i]));
}
