/* Implements model.h, by searching a small array of mappings for each item. */
#include "model.h"

#include "omp/llvm/map_types.h"

struct mapping *model_find(struct model *model, int word) {
  for (int i = 0; i < MAX_MAPPINGS; i++)
    if (model->mappings[i].begin <= word && word < model->mappings[i].end)
      return &model->mappings[i];
  return NULL;
}

static bool is_within(struct item item, int begin, int end) {
  return begin <= item.begin && item.end <= end;
}

static bool is_apart(struct item item, int begin, int end) {
  return item.end <= begin || end <= item.begin;
}

bool model_allows(struct model *model, struct item item, const struct item *others, int count) {
  for (const struct mapping *m = model->mappings; m < model->mappings + MAX_MAPPINGS; m++)
    if (!is_within(item, m->begin, m->end) && !is_apart(item, m->begin, m->end))
      return false;
  for (const struct item *other = others; other < others + count; other++)
    if (!is_within(item, other->begin, other->end) && !is_within(*other, item.begin, item.end) &&
        !is_apart(item, other->begin, other->end))
      return false;
  return true;
}

static void copy(struct model *model, struct item item, uint64_t *to, const uint64_t *from) {
  for (int word = item.begin; word < item.end; word++)
    if (word >= POINTERS || !model->is_attached[word])
      to[word] = from[word];
}

/* Maps the widest of the construct's items that contains `item`. */
static void create(struct model *model, struct item item, const struct item *items, int count) {
  for (int i = 0; i < count; i++)
    if (is_within(item, items[i].begin, items[i].end))
      item = items[i];
  struct mapping *slot = model->mappings;
  while (slot->begin != slot->end)
    slot++;
  *slot = (struct mapping){item.begin, item.end, .is_new = true};
  for (int word = item.begin; word < item.end; word++) {
    model->device[word] = UNKNOWN;
    if (word < POINTERS)
      model->is_attached[word] = false;
  }
}

/* Whether any item in the mapping has, of the bits in `mask`, exactly `bits`. */
static bool has_item(const struct mapping *mapping, const struct item *items, int count,
                     int64_t mask, int64_t bits) {
  for (int i = 0; i < count; i++)
    if (is_within(items[i], mapping->begin, mapping->end) && (items[i].type & mask) == bits)
      return true;
  return false;
}

void model_enter(struct model *model, const struct item *items, int count) {
  for (int i = 0; i < MAX_MAPPINGS; i++)
    model->mappings[i].is_new = false;
  for (int i = 0; i < count; i++)
    if (!model_find(model, items[i].begin))
      create(model, items[i], items, count);
  for (struct mapping *m = model->mappings; m < model->mappings + MAX_MAPPINGS; m++) {
    m->references += has_item(m, items, count, TGT_MAP_HOLD, 0);
    m->holds += has_item(m, items, count, TGT_MAP_HOLD, TGT_MAP_HOLD);
  }
  for (int i = 0; i < count; i++)
    if (items[i].type & TGT_MAP_TO &&
        (items[i].type & TGT_MAP_ALWAYS || model_find(model, items[i].begin)->is_new))
      copy(model, items[i], model->device, model->host);
}

void model_exit(struct model *model, const struct item *items, int count) {
  for (struct mapping *m = model->mappings; m < model->mappings + MAX_MAPPINGS; m++) {
    m->references -= m->references && has_item(m, items, count, TGT_MAP_HOLD, 0);
    m->holds -= m->holds && has_item(m, items, count, TGT_MAP_HOLD, TGT_MAP_HOLD);
    if (has_item(m, items, count, TGT_MAP_DELETE, TGT_MAP_DELETE))
      m->references = 0;
    bool ends = !m->references && !m->holds;
    for (int i = 0; i < count; i++)
      if (is_within(items[i], m->begin, m->end) && items[i].type & TGT_MAP_FROM &&
          (ends || items[i].type & (TGT_MAP_ALWAYS | TGT_MAP_DELETE)))
        copy(model, items[i], model->host, model->device);
    if (ends)
      *m = (struct mapping){0};
  }
}

void model_update(struct model *model, const struct item *items, int count) {
  for (int i = 0; i < count; i++) {
    if (!model_find(model, items[i].begin))
      continue;
    if (items[i].type & TGT_MAP_TO)
      copy(model, items[i], model->device, model->host);
    else
      copy(model, items[i], model->host, model->device);
  }
}
