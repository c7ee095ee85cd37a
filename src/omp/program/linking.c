/* An import is linked to the image of the library in which the host's code finds that symbol. So
 * the loader's rules for search order hold, and it keeps that library loaded for as long. */
#include "omp/program/linking.h"

#include <stdlib.h>
#include <string.h>

#include "base/fork.h"
#include "base/process/loader.h"
#include "core/program/program.h"

static struct lt_fork_lock lock;
static struct lt_list linkages = LT_LIST_INIT(linkages);

void lt_omp_linkage_add(struct omp_linkage *linkage) {
  lt_fork_lock_acquire(&lock);
  lt_list_append(&linkages, &linkage->entry);
  lt_fork_lock_release(&lock);
}

void lt_omp_linkage_remove(struct omp_linkage *linkage) {
  lt_fork_lock_acquire(&lock);
  lt_list_remove(&linkage->entry);
  lt_fork_lock_release(&lock);
  for (size_t i = 0; i < linkage->link_count; i++)
    free(linkage->links[i].name);
  free(linkage->links);
}

/* A library's variable may lie in the executable, to which the linker copies those that it uses. */
static bool has_address(const struct omp_library *library, const void *host) {
  if (lt_range_covers(&library->object.memory, (uintptr_t)host, (uintptr_t)host + 1))
    return true;
  for (size_t i = 0; i < library->entry_count; i++)
    if (library->entries[i].host == host)
      return true;
  return false;
}

/* Returns the next other image on the device whose library has the host address. A null address
 * matches any, and then the result may be gone at once. */
static struct omp_linkage *find_other(const struct omp_linkage *self, const void *host,
                                      const struct omp_linkage *after) {
  struct omp_linkage *found = NULL;
  lt_fork_lock_acquire(&lock);
  for (struct lt_list *at = after ? after->entry.next : linkages.next; !found && at != &linkages;
       at = at->next) {
    struct omp_linkage *other = LT_CONTAINER(at, struct omp_linkage, entry);
    if (other != self && other->device == self->device &&
        (!host || has_address(other->library, host)))
      found = other;
  }
  lt_fork_lock_release(&lock);
  return found;
}

struct search {
  struct omp_linkage *linkage;
  lt_status error;

  /* The image that was asked last, since most imports come from one library. */
  const struct omp_linkage *asked;
  struct lt_image image;
};

static void forget_asked(struct search *search) {
  free((void *)search->image.bytes);
  search->image = (struct lt_image){0};
  search->asked = NULL;
}

static lt_status ask(struct search *search, const struct omp_linkage *other) {
  if (search->asked == other)
    return NULL;
  forget_asked(search);
  LT_TRY(lt_image_prepare(other->image, other->device, &search->image));
  search->asked = other;
  return NULL;
}

static lt_status add_link(struct omp_linkage *linkage, const char *name,
                          struct omp_linkage *provider, uint64_t offset) {
  struct omp_link *links = realloc(linkage->links, (linkage->link_count + 1) * sizeof *links);
  if (!links)
    return &lt_no_host_memory;
  linkage->links = links;
  links[linkage->link_count] = (struct omp_link){strdup(name), provider, offset};
  return links[linkage->link_count++].name ? NULL : &lt_no_host_memory;
}

static lt_status seek_provider(struct search *search, const char *name) {
  struct omp_linkage *linkage = search->linkage;
  const void *host = lt_object_resolve(&linkage->library->object, name);
  for (struct omp_linkage *other = NULL; host && (other = find_other(linkage, host, other));) {
    uint64_t offset;
    LT_TRY(ask(search, other));
    if (lt_image_find_definition(&search->image, name, &offset))
      return add_link(linkage, name, other, offset);
  }
  return NULL;
}

static void note_import(const char *name, void *argument) {
  struct search *search = argument;
  if (*name && !search->error)
    search->error = seek_provider(search, name);
}

static lt_status seek_links(void *argument) {
  struct search search = {.linkage = argument};
  if (!find_other(search.linkage, NULL, NULL))
    return NULL;
  struct lt_image image;
  lt_loader_will_use();
  LT_TRY(lt_image_prepare(search.linkage->image, search.linkage->device, &image));
  lt_image_visit_imports(&image, note_import, &search);
  forget_asked(&search);
  free((void *)image.bytes);
  return search.error;
}

/* The images that a chain of links reaches, each once. */
struct reach {
  struct omp_linkage **all;
  size_t count;
};

static bool includes(const struct reach *reach, const struct omp_linkage *linkage) {
  for (size_t i = 0; i < reach->count; i++)
    if (reach->all[i] == linkage)
      return true;
  return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as there are libraries */
static lt_status follow_links(struct omp_linkage *from, struct reach *reach) {
  if (includes(reach, from))
    return NULL;
  void *all = realloc((void *)reach->all, (reach->count + 1) * sizeof *reach->all);
  if (!all)
    return &lt_no_host_memory;
  reach->all = (struct omp_linkage **)all;
  reach->all[reach->count++] = from;
  LT_TRY(lt_once(&from->sought, seek_links, from));
  for (size_t i = 0; i < from->link_count; i++)
    LT_TRY(follow_links(from->links[i].provider, reach));
  return NULL;
}

/* An image has no addresses until it is loaded, so images in a circle cannot be linked. */
lt_status lt_omp_linkage_resolve(struct omp_linkage *linkage) {
  LT_TRY(lt_once(&linkage->sought, seek_links, linkage));
  struct reach reach = {0};
  lt_status error = NULL;
  for (size_t i = 0; !error && i < linkage->link_count; i++) {
    error = follow_links(linkage->links[i].provider, &reach);
    if (!error && includes(&reach, linkage))
      error = lt_fail(LT_ERR_UNSUPPORTED,
                      "device code uses \"%s\" from another library, whose device code in turn "
                      "needs this one's; put both in one library",
                      linkage->links[i].name);
  }
  free((void *)reach.all);
  return error;
}
