/* Runs random constructs on the runtime and on the model, and compares all memory after each.
 * TEST_SEED chooses one sequence. */
#include <stdlib.h>

#include "model.h"
#include "program.h"
#include "support/random.h"

enum { SEEDS = 8, STEPS = 500 };

/* Where sections begin and end. A GPU's scratch memory has 8192 words. */
static const int cuts[] = {0, 1, 2, POINTERS, 5, 8, 40, 1000, 7900, 8100, 8200, WORDS};
enum { PIECES = sizeof cuts / sizeof *cuts - 1 };

enum kind { ENTER, TARGET, UPDATE, EXIT, ANOTHER_EXIT, KINDS };
enum link { UNLINKED, AS_POINTEE, BY_ATTACH, BY_ATTACH_ALWAYS, LINKS };

struct construct {
  enum kind kind;
  struct item items[MAX_ITEMS];
  int count;
  enum link link; /* of `pointer` to the last item */
  int pointer;
};

static uint64_t memory[WORDS];
static struct model model;
static uint64_t seed, random_state;
static int step, attachments;

static int below(int limit) { return (int)test_random(&random_state, (uint32_t)limit); }

static int64_t random_type(enum kind kind, int64_t direction) {
  if (kind == UPDATE)
    return direction;
  int64_t type = below(4) ? 0 : TGT_MAP_ALWAYS;
  if (kind >= EXIT && below(4) == 0)
    return TGT_MAP_DELETE | (below(3) ? 0 : FROM);
  type |= below(kind >= EXIT ? 3 : 6) ? 0 : TGT_MAP_HOLD;
  type |= kind <= TARGET && below(3) ? TO : 0;
  return type | (kind != ENTER && below(3) ? FROM : 0);
}

static struct construct random_construct(void) {
  struct construct c = {.kind = (enum kind)below(KINDS)};
  int64_t direction = below(2) ? TO : FROM;
  int wanted = 1 + below(MAX_ITEMS);
  while (c.count == 0 || (c.count < wanted && c.count < MAX_ITEMS)) {
    int first = below(PIECES), length = 1 + below(below(2) ? 1 : PIECES - first);
    struct item item = {cuts[first], cuts[first + length], random_type(c.kind, direction)};
    if (model_allows(&model, item, c.items, c.count))
      c.items[c.count++] = item;
  }
  int pointee = c.items[c.count - 1].begin;
  if (pointee >= POINTERS && c.kind != UPDATE) {
    c.link = (enum link)below(LINKS);
    c.pointer = below(POINTERS);
    memory[c.pointer] = model.host[c.pointer] = (uintptr_t)&memory[pointee];
  }
  return c;
}

static struct clauses clauses_of(const struct construct *c) {
  struct clauses clauses = {0};
  for (int i = 0; i < c->count; i++) {
    struct item item = c->items[i];
    bool is_pointee = i == c->count - 1 && c->link == AS_POINTEE;
    add_clause(&clauses, &memory[is_pointee ? c->pointer : item.begin], &memory[item.begin],
               (size_t)(item.end - item.begin) * sizeof *memory,
               item.type | (is_pointee ? TGT_MAP_POINTEE : 0));
  }
  if (c->link >= BY_ATTACH)
    add_clause(&clauses, &memory[c->pointer], (void *)memory[c->pointer], sizeof(void *),
               TGT_MAP_ATTACH | (c->link == BY_ATTACH_ALWAYS ? TGT_MAP_ALWAYS : 0));
  return clauses;
}

/* Enters the construct in the model. Returns true if the construct attaches its pointer. */
static bool enter_model(const struct construct *c) {
  model_enter(&model, c->items, c->count);
  const struct mapping *holder = model_find(&model, c->pointer);
  const struct mapping *pointee = model_find(&model, c->items[c->count - 1].begin);
  if (!c->link || !holder || (c->link == BY_ATTACH && !holder->is_new && !pointee->is_new))
    return false;
  model.is_attached[c->pointer] = true;
  model.device[c->pointer] = UNKNOWN;
  attachments++;
  return true;
}

static void increment(int word) { model.device[word] += model.device[word] != UNKNOWN; }

/* The kernel adds 1 to the word that it is passed, and to the target of an attached pointer. */
static void run_target(const struct construct *c, struct clauses *clauses) {
  static uint64_t spare;
  bool attaches = enter_model(c);
  int word = c->items[0].end - 1;
  if (word < POINTERS) {
    add_clause(clauses, &spare, &spare, sizeof spare, TO | PARAMETER);
  } else {
    add_clause(clauses, &memory[word], &memory[word], 0, PARAMETER);
    increment(word);
  }
  if (attaches) {
    add_clause(clauses, &memory[c->pointer], &memory[c->pointer], 0, PARAMETER);
    increment(c->items[c->count - 1].begin);
  } else {
    add_literal(clauses, 0);
  }
  launch(
      &regions.increment, clauses,
      (struct tgt_kernel_args){
          .version = 3, .flags = below(8) ? 0 : TGT_LAUNCH_NOWAIT, .teams = {1}, .threads = {1}});
  model_exit(&model, c->items, c->count);
}

static void run(const struct construct *c) {
  struct clauses clauses = clauses_of(c);
  if (c->kind == ENTER) {
    enter_data(&clauses);
    if (enter_model(c))
      model.device[c->pointer] = (uintptr_t)omp_get_mapped_ptr((void *)memory[c->pointer], DEVICE);
  } else if (c->kind == TARGET) {
    run_target(c, &clauses);
  } else if (c->kind == UPDATE) {
    update(&clauses);
    model_update(&model, c->items, c->count);
  } else {
    exit_data(&clauses);
    model_exit(&model, c->items, c->count);
  }
}

static void expect(bool agrees, const char *what, int word) {
  if (!agrees)
    fail_msg("TEST_SEED=%llu, step %d: %s differs at word %d", (unsigned long long)seed, step, what,
             word);
}

/* An UNKNOWN word may have any value, but must keep that value from then on. */
static void compare(uint64_t *expected, const uint64_t *actual, int begin, int end,
                    const char *what) {
  for (int word = begin; word < end; word++) {
    expect(expected[word] == actual[word] || expected[word] == UNKNOWN, what, word);
    expected[word] = actual[word];
  }
}

static void compare_all(void) {
  static uint64_t device[WORDS];
  compare(model.host, memory, 0, WORDS, "the host's memory");
  for (int i = 0; i < PIECES; i++) {
    const struct mapping *m = model_find(&model, cuts[i]);
    expect(omp_target_is_present(&memory[cuts[i]], DEVICE) == (m != NULL), "presence", cuts[i]);
    if (m && m->begin == cuts[i]) {
      read_device(&device[m->begin], &memory[m->begin],
                  (size_t)(m->end - m->begin) * sizeof *memory);
      compare(model.device, device, m->begin, m->end, "the device's memory");
    }
  }
}

static void change_host(void) {
  int piece = below(PIECES);
  uint64_t value = (uint64_t)below(INT32_MAX) << 20;
  for (int word = cuts[piece]; word < cuts[piece + 1]; word++)
    memory[word] = model.host[word] = value + (uint64_t)word;
}

static void unmap_all(void) {
  for (const struct mapping *m = model.mappings; m < model.mappings + MAX_MAPPINGS; m++)
    while (m->begin != m->end)
      run(&(struct construct){
          .kind = EXIT, .items = {{m->begin, m->end, m->holds ? TGT_MAP_HOLD : FROM}}, .count = 1});
}

TEST(random_constructs_agree_with_the_model) {
  const char *chosen = getenv("TEST_SEED");
  uint64_t first = chosen ? strtoull(chosen, NULL, 0) : 1;
  for (seed = first; seed < first + (chosen ? 1 : SEEDS); seed++) {
    random_state = seed;
    for (step = 1; step <= STEPS; step++) {
      change_host();
      struct construct construct = random_construct();
      run(&construct);
      /* Otherwise a large mapping could stay for good, and leave no room for new ones. */
      if (step % 50 == 0)
        unmap_all();
      compare_all();
    }
  }
  assert_int_not_equal(attachments, 0);
}

int run_random_maps(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_constructs_agree_with_the_model),
  };
  return cmocka_run_group_tests_name("random_maps", tests, set_up, NULL);
}
