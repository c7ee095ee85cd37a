/* Maps a file into memory, or reads it into a buffer if it cannot be mapped, as a pipe cannot. */
#include "cli/common/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/util.h"
#include "image/limits.h"

static lt_status fail_with_errno(void) { return lt_fail(LT_ERR_HOST_IO, "%s", strerror(errno)); }

static lt_status read_stream(int file, struct cli_input *out) {
  char *bytes = NULL;
  size_t size = 0, capacity = 0;
  ssize_t length;
  do {
    if (size == capacity) {
      capacity = lt_max(64 * LT_KIB, 2 * capacity);
      bytes = cli_check_alloc(realloc(bytes, capacity));
    }
    length = read(file, bytes + size, capacity - size);
    size += length > 0 ? (size_t)length : 0;
  } while (length > 0 && size < LT_MAX_IMAGE_SIZE);
  if (length == 0) {
    *out = (struct cli_input){bytes, size, false};
    return NULL;
  }
  lt_status error =
      length < 0 ? fail_with_errno() : lt_fail(LT_ERR_INVALID_SIZE, "it does not end");
  free(bytes);
  return error;
}

static lt_status load(int file, struct cli_input *out) {
  struct stat status;
  if (fstat(file, &status) != 0)
    return fail_with_errno();
  if (S_ISDIR(status.st_mode) || S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
    return lt_fail(LT_ERR_HOST_IO, "it is a %s, not a file",
                   S_ISDIR(status.st_mode) ? "folder" : "device");
  void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED)
    return read_stream(file, out);
  *out = (struct cli_input){bytes, (size_t)status.st_size, true};
  return NULL;
}

lt_status cli_input_open(const char *path, struct cli_input *out) {
  if (!strcmp(path, "-"))
    return load(STDIN_FILENO, out);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return fail_with_errno();
  lt_status error = load(file, out);
  close(file);
  return error;
}

void cli_input_close(struct cli_input *input) {
  if (input->is_mapped)
    munmap(input->bytes, input->size);
  else
    free(input->bytes);
}
