/* Checks that a command's inputs can give each target its kernels. The linker would not: it builds
 * an image from whatever code there is, and the program would find kernels missing as it ran. */
#include "cli/compile/openmp.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/input.h"
#include "image/contents/objects.h"

/* One with kernels. */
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
  read_file(reader, word_format("%.*s%s", folder, archive, member));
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
  for (size_t i = 0; i < object->target_count; i++)
    targets_add(&targets, &object->targets[i]);
  bool is_member = object->member || reader->thin_archive;
  reader->inputs->has_nvidia_code |= targets.nvidia.count > 0;
  if (!is_member && !targets_names(&reader->inputs->targets).count)
    reader->inputs->targets = targets;
  if (!object->kernel_prefix.text[0])
    return;
  struct linked_object *linked = compile_keep(malloc(sizeof *linked));
  *linked = (struct linked_object){
      .name = object->member ? word_format("%s(%s)", reader->path, object->member) : reader->path,
      .kernel_prefix = word_format("%s", object->kernel_prefix.text),
      .targets = targets,
      .is_member = is_member};
  *reader->last = linked;
  reader->last = &linked->next;
}

/* Reading a pipe would take its contents from the compiler. */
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

/* The archive that -lNAME stands for, or null. */
static const char *find_archive(const struct request *request, const char *name) {
  struct words folders = {0};
  words_add_all(&folders, request->library_folders.items);
  const char *setting = getenv("LIBRARY_PATH");
  for (char *rest = setting ? word_format("%s", setting) : NULL; rest;)
    words_add(&folders, strsep(&rest, ":"));
  for (size_t i = 0; i < folders.count; i++) {
    const char *folder = folders.items[i];
    if (!request->prefers_archives && !access(lt_path("%s/lib%s.so", folder, name).text, F_OK))
      return NULL;
    struct lt_path path =
        name[0] == ':' ? lt_path("%s/%s", folder, name + 1) : lt_path("%s/lib%s.a", folder, name);
    if (!access(path.text, F_OK))
      return word_format("%s", path.text);
  }
  return NULL;
}

struct link_inputs compile_read_inputs(const struct request *request) {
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
  const struct linked_object *model = inputs.objects;
  while (model && model->is_member)
    model = model->next;
  inputs.model = model ? model : inputs.objects;
  if (inputs.model)
    inputs.targets = inputs.model->targets;
  return inputs;
}

static bool features_agree(enum lt_amd_feature one, enum lt_amd_feature other) {
  return one < LT_AMD_OFF || other < LT_AMD_OFF || one == other;
}

/* Whether the linker takes code for one of `targets` into the image for `name`. */
static bool covers(const struct targets *targets, const char *name) {
  struct lt_target wanted, have;
  if (!strcmp(name, "cpu"))
    return targets->cpu;
  for (size_t i = 0; i < targets->amd.count; i++)
    if (lt_target_parse(name, &wanted) && lt_target_parse(targets->amd.items[i], &have) &&
        wanted.family == have.family && wanted.processor == have.processor &&
        features_agree(wanted.xnack, have.xnack) && features_agree(wanted.sramecc, have.sramecc))
      return true;
  return words_have(&targets->nvidia, name);
}

/* Null if the object has code for all of `wanted`, and otherwise what to tell the user. */
static const char *complaint(const struct linked_object *object, const struct targets *wanted,
                             const char *origin) {
  struct words names = targets_names(wanted);
  for (size_t i = 0; i < names.count; i++)
    if (!covers(&object->targets, names.items[i]))
      return word_format("error: %s has kernels for %s but not for %s, which %s: build every file "
                         "for the same targets",
                         object->name, targets_list(&object->targets), names.items[i], origin);
  return NULL;
}

/* The link makes an image for each target that it names, and for each that an object has. */
static const char *find_gap(const struct link_inputs *inputs, const struct linked_object *object,
                            const struct targets *targets) {
  const char *gap = complaint(object, targets,
                              targets->origin ? word_format("%s names", targets->origin)
                                              : word_format("%s has", inputs->model->name));
  if (gap || inputs->model->is_member)
    return gap;
  gap = complaint(object, &inputs->model->targets, word_format("%s has", inputs->model->name));
  return gap || object->is_member
             ? gap
             : complaint(inputs->model, &object->targets, word_format("%s has", object->name));
}

bool compile_check_objects(const struct link_inputs *inputs, const struct targets *targets) {
  bool depends_on_link = false;
  for (const struct linked_object *object = inputs->objects; object; object = object->next) {
    const char *gap = find_gap(inputs, object, targets);
    if (gap && !object->is_member)
      exit(cli_fail(CLI_FAILED, "%s", gap));
    depends_on_link |= gap != NULL;
  }
  return depends_on_link;
}

int compile_check_members(const struct link_inputs *inputs, const struct targets *targets,
                          const char *output) {
  struct cli_input file;
  const char *gap = NULL;
  if (!open_regular(output, &file))
    return 0;
  for (const struct linked_object *object = inputs->objects; object && !gap;
       object = object->next) {
    gap = find_gap(inputs, object, targets);
    if (gap && !lt_program_has_kernels(file.bytes, file.size, object->kernel_prefix))
      gap = NULL;
  }
  cli_input_close(&file);
  if (!gap)
    return 0;
  unlink(output);
  return cli_fail(CLI_FAILED, "%s", gap);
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
  bool found = !regexec(&regex, compile_keep(strndup(file.bytes, file.size)), 0, NULL, 0);
  regfree(&regex);
  cli_input_close(&file);
  return found;
}

void compile_refuse_preprocessed(const struct request *request) {
  if (request->language == LANGUAGE_FORTRAN || request->preprocesses)
    return;
  for (size_t i = 0; i < request->preprocessed.count; i++)
    if (has_target_construct(request->preprocessed.items[i]))
      exit(cli_fail(CLI_FAILED,
                    "error: %s was preprocessed for the host alone, so its target regions would "
                    "get no device code: compile the source itself, and not through distcc",
                    request->preprocessed.items[i]));
}
