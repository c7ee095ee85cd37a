/* Implements the rules of trust.h, and keeps the list of refusals. */
#include "base/trust.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/log.h"

static struct lt_refusal *_Atomic refusals;

const struct lt_refusal *lt_trust_refusals(void) { return refusals; }

/* Returns false if the path is in the list already. */
static bool remember(const char *path, const char *reason, const char *remedy) {
  struct lt_refusal *added = calloc(1, sizeof *added + strlen(path) + 1);
  if (!added)
    return true;
  added->reason = reason;
  added->remedy = remedy;
  memcpy(added->path, path, strlen(path) + 1);
  for (struct lt_refusal *_Atomic *link = &refusals;;) {
    struct lt_refusal *found = NULL;
    if (atomic_compare_exchange_strong(link, &found, added))
      return true;
    if (!strcmp(found->path, path)) {
      free(added);
      return false;
    }
    link = &found->next;
  }
}

lt_status lt_trust_refuse(const char *path, const char *reason, const char *remedy) {
  lt_status error =
      lt_fail(LT_ERR_NOT_FOUND, "%s is passed over because %s; %s", path, reason, remedy);
  if (remember(path, reason, remedy))
    lt_log(LT_LOG_WARN, "%s", error->text);
  return error;
}

static bool is_in_working_directory(const char *path) {
  const char *slash = strrchr(path, '/');
  struct lt_path folder = lt_path("%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
  return !strcmp(lt_path_above(folder.text, 0).text, lt_path_above(".", 0).text);
}

lt_status lt_trust_check(const char *path) {
  bool is_relative = *path != '/';
  if (is_relative && is_in_working_directory(path))
    return lt_trust_refuse(path, "it is in the working directory",
                           "if you trust it, name that folder by its full path");
  if (lt_file_is_open_to_all(path))
    return lt_trust_refuse(path, "any user can replace it",
                           "run chmod o-w on it and on its folder, or move it");
  if (is_relative && lt_file_is_untrusted(path))
    return lt_trust_refuse(path, "its path is relative and other users can change it",
                           "if you trust it, name its folder by its full path");
  return NULL;
}

const char *lt_trust_folder(const char *variable, const char *folder) {
  if (!folder || *folder == '/')
    return folder;
  lt_trust_refuse(lt_path("%s=\"%s\"", variable, folder).text, "it is not absolute",
                  "give the folder's full path");
  return NULL;
}
