/* Chooses and writes output files. A run has an ID that all its processes can work out from /proc.
 * A file that bears another ID is an earlier run's and is replaced, while one that bears this ID is
 * left to the process that wrote it. */
#include "diagnostics/common/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/settings.h"

enum { HEAD_BYTES = 256, MAX_ANCESTORS = 64, MAX_NAMES = 100 };

static char process_name[96];
static unsigned first_generation;

__attribute__((constructor)) static void name_process(void) {
  uint64_t rank = lt_settings()->rank;
  snprintf(process_name, sizeof process_name, rank == LT_UNSET ? "%.60s" : "%.60s (rank %u)",
           program_invocation_short_name, (unsigned)rank);
  first_generation = lt_fork_generation();
}

const char *lt_process_name(void) { return process_name; }

static lt_status errno_failure(void) { return lt_fail(LT_ERR_HOST_IO, "%s", strerror(errno)); }

static bool was_started_with(long process, const char *variable, const char *value) {
  char *entries;
  size_t size, length = strlen(variable);
  if (lt_file_read(lt_path("/proc/%ld/environ", process).text, &entries, &size))
    return false;
  bool found = false;
  for (const char *at = entries; at < entries + size && !found; at += strlen(at) + 1)
    found = !strncmp(at, variable, length) && at[length] == '=' && !strcmp(at + length + 1, value);
  free(entries);
  return found;
}

/* Returns the process's parent, or 0, and sets *started to the process's own start time. */
static long read_parent(long process, uint64_t *started) {
  enum { PARENT = 4, START_TIME = 22 };
  char *status;
  size_t size;
  long parent = 0;
  if (lt_file_read(lt_path("/proc/%ld/stat", process).text, &status, &size))
    return 0;
  const char *at = strrchr(status, ')');
  for (int field = 3; at && (at = strchr(at + 1, ' ')); field++)
    if (field == PARENT)
      parent = strtol(at, NULL, 10);
    else if (field == START_TIME)
      *started = strtoull(at, NULL, 10);
  free(status);
  return parent;
}

/* Sets the run's ID. A run is the oldest ancestor that was started with the same value of the
 * variable, and all its descendants. */
static void identify_run(struct lt_output *output) {
  const char *value = getenv(output->variable);
  long oldest = getpid();
  uint64_t started = lt_clock_now();
  for (int step = 0; step < MAX_ANCESTORS; step++) {
    long parent = read_parent(oldest, &started);
    if (!parent || !value || !was_started_with(parent, output->variable, value))
      break;
    oldest = parent;
  }
  snprintf(output->run, sizeof output->run, "%016" PRIx64,
           lt_text_hash(lt_path("%ld %" PRIu64, oldest, started).text));
}

/* Expands %r, %p and %%. Returns an absolute path, since the program may change its working
 * directory. */
static struct lt_path expand(const char *name, bool *has_rank, bool *has_process) {
  struct lt_text text = {0};
  char *folder = *name == '/' ? NULL : getcwd(NULL, 0);
  if (folder)
    lt_text_add(&text, "%s%s", folder, folder[1] ? "/" : "");
  free(folder);
  for (const char *at = name; *at; at++) {
    int letter = *at == '%' ? at[1] : 0;
    if (letter == 'r')
      lt_text_add(&text, "%" PRIu64, lt_setting_or(lt_settings()->rank, 0));
    else if (letter == 'p')
      lt_text_add(&text, "%d", getpid());
    else
      lt_text_add(&text, "%c", *at);
    *has_rank |= letter == 'r';
    *has_process |= letter == 'p';
    at += letter == 'r' || letter == 'p' || letter == '%';
  }
  struct lt_path path = lt_path("%s", lt_text_get(&text));
  lt_text_free(&text);
  return path;
}

/* Puts ".<word><number>" before the extension. */
static struct lt_path with_suffix(const char *path, const char *word, uint64_t number) {
  const char *name = basename(path), *dot = strrchr(name, '.');
  if (!dot || dot == name)
    dot = name + strlen(name);
  return lt_path("%.*s.%s%" PRIu64 "%s", (int)(dot - path), path, word, number, dot);
}

/* Whether another process has the file; if none has, this one now holds its lock. A live process
 * holds the lock, and one of this run that has ended has left the run's ID in the file. Some
 * cluster file systems have no locks, and there only the ID tells. */
static bool is_taken(const struct lt_output *output) {
  if (flock(output->file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return true;
  char head[HEAD_BYTES] = "";
  return pread(output->file, head, sizeof head - 1, 0) > 0 && strstr(head, output->run);
}

/* Takes the result of `open` or the like. A descriptor from 0 to 2 is moved higher: the program has
 * closed that standard stream, but may still write to it. */
static lt_status set_descriptor(struct lt_output *output, int file) {
  struct stat status;
  if (file >= 0 && file <= STDERR_FILENO) {
    int stream = file;
    file = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(stream);
  }
  if (file < 0 || fstat(file, &status) != 0)
    return errno_failure();
  output->file = file;
  output->device = status.st_dev;
  output->inode = status.st_ino;
  output->is_open = true;
  return NULL;
}

static int standard_stream(const char *name) {
  if (!strcmp(name, "-") || !strcmp(name, "/dev/stdout"))
    return STDOUT_FILENO;
  return strcmp(name, "/dev/stderr") ? -1 : STDERR_FILENO;
}

lt_status lt_output_open(struct lt_output *output, const char *name) {
  bool has_rank = false, has_process = false;
  struct stat status;
  int stream = standard_stream(name);
  identify_run(output);
  output->length = 0;
  output->path = stream < 0 ? expand(name, &has_rank, &has_process) : lt_path("%s", name);
  output->is_stream =
      stream >= 0 || (stat(output->path.text, &status) == 0 && !S_ISREG(status.st_mode));
  if (output->is_stream)
    return set_descriptor(output, stream < 0 ? open(output->path.text, O_WRONLY | O_CLOEXEC)
                                             : fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));

  uint64_t rank = lt_setting_or(lt_settings()->rank, 0);
  if (rank && !has_rank)
    output->path = with_suffix(output->path.text, "rank", rank);
  struct lt_path wanted = output->path,
                 with_pid = with_suffix(wanted.text, "pid", (uint64_t)getpid());
  bool is_forked = lt_fork_generation() != first_generation;
  for (unsigned attempt = is_forked && !has_process; attempt < MAX_NAMES; attempt++) {
    output->path = attempt == 0   ? wanted
                   : attempt == 1 ? with_pid
                                  : with_suffix(with_pid.text, "", attempt);
    LT_TRY(set_descriptor(output, open(output->path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666)));
    if (!is_taken(output))
      return NULL;
    lt_output_close(output);
  }
  return lt_fail(LT_ERR_HOST_IO, "other processes have taken it, and the names beside it");
}

lt_status lt_output_open_temporary(struct lt_output *output, const char *stem) {
  static const char extension[] = ".json";
  const char *folder = lt_compile_settings().temporary_folder;
  output->path = lt_path("%s/%s-XXXXXX%s", folder ? folder : "/tmp", stem, extension);
  output->is_stream = false;
  output->length = 0;
  return set_descriptor(output, mkostemps(output->path.text, sizeof extension - 1, O_CLOEXEC));
}

/* The program may have closed all descriptors, and opened another file under the same number. */
static bool is_still_ours(const struct lt_output *output) {
  struct stat status;
  return fstat(output->file, &status) == 0 && status.st_dev == output->device &&
         status.st_ino == output->inode;
}

static bool write_at_end(const struct lt_output *output, const char *text, const char *ending) {
  size_t size = strlen(text), ending_size = strlen(ending);
  return lseek(output->file, output->length, SEEK_SET) >= 0 &&
         lt_file_write_open(output->file, text, size) &&
         lt_file_write_open(output->file, ending, ending_size) &&
         ftruncate(output->file, output->length + (off_t)(size + ending_size)) == 0;
}

lt_status lt_output_append(struct lt_output *output, const char *text, const char *ending) {
  if (!is_still_ours(output))
    LT_TRY(set_descriptor(output, open(output->path.text,
                                       O_WRONLY | O_CLOEXEC | (output->is_stream ? O_APPEND : 0))));
  if (output->is_stream)
    return lt_file_write_open(output->file, text, strlen(text)) ? NULL : errno_failure();
  if (write_at_end(output, text, ending)) {
    output->length += (off_t)strlen(text);
    return NULL;
  }
  lt_status error = errno_failure();
  write_at_end(output, "", output->length ? ending : "");
  return error;
}

void lt_output_close(struct lt_output *output) {
  if (output->is_open && is_still_ours(output))
    close(output->file);
  output->is_open = false;
}

void lt_output_begin_json(const struct lt_output *output, struct lt_json *json, const char *format,
                          unsigned version) {
  lt_json_open(json, NULL, '{');
  lt_json_string(json, "format", format);
  lt_json_number(json, "version", version);
  lt_json_string(json, "run", output->run);
  lt_json_string(json, "program", program_invocation_short_name);
  lt_json_number(json, "pid", (uint64_t)getpid());
  if (lt_settings()->rank != LT_UNSET)
    lt_json_number(json, "rank", lt_settings()->rank);
}
