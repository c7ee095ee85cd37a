// A struct is mapped and updated with the mappers of its members, at any depth and in arrays.
#include <omp.h>

#include "../parts/expect.h"

struct Vector {
  int count, *items;
};
#pragma omp declare mapper(Vector v) map(v, v.items[0 : v.count])

struct Pair {
  int before;
  Vector first, second;
  int bits : 6;
};

struct Base {
  Vector inherited;
};

struct State : Base {
  int step, *extra;
  Vector grid[2][2];
  struct {
    Pair pair;
    int after;
  } inner[2];
  int last;
};

struct Owner {
  Vector named, unnamed[2];
  int *own;
};
#pragma omp declare mapper(Owner o) map(o, o.named, o.own[0 : 1])

static int cells[4][2];

static bool is_present(const void *data) {
  return omp_target_is_present(data, omp_get_default_device());
}

static int count_present() {
  int count = 0;
  for (const int *row : cells)
    count += is_present(row);
  return count;
}

static State make_state() {
  State state{};
  for (int i = 0; i < 4; i++)
    cells[i][1] = i + 1;
  state.inherited = {2, cells[0]};
  state.grid[1][1] = {2, cells[1]};
  state.inner[1] = {{10, {}, {2, cells[2]}, 5}, 20};
  state.step = 100;
  state.last = 200;
  return state;
}

// Adds 1 to each part, and returns their earlier sum.
static int advance(State &state) {
  Pair &pair = state.inner[1].pair;
  return state.inherited.items[1]++ + state.grid[1][1].items[1]++ + pair.second.items[1]++ +
         pair.before++ + pair.bits++ + state.inner[1].after++ + state.step++ + state.last++;
}

enum { SUM = 341, PARTS = 8 };

static void regions() {
  State state = make_state(), *pointer = &state;
  int sums[5];
#pragma omp target map(state, sums[0])
  sums[0] = advance(state);
#pragma omp parallel num_threads(1)
#pragma omp target map(sums[1])
  sums[1] = advance(state);
#pragma omp target map(pointer[0 : 1], sums[2])
  sums[2] = advance(*pointer);
  state.extra = cells[3];
#pragma omp target map(state, state.extra[0 : 2], sums[3])
  sums[3] = advance(state) + state.extra[1] - 4;
  sums[4] = advance(state);
  for (int i = 0; i < 5; i++)
    EXPECT(sums[i], SUM + i * PARTS);
  EXPECT(count_present() + is_present(&state), 0);
}

static void data_constructs() {
  State states[2] = {{}, make_state()};
  int sum = 0;
#pragma omp target enter data map(to : states)
  EXPECT(count_present(), 3);
  advance(states[1]);
#pragma omp target update to(states[1])
#pragma omp target map(sum)
  sum = advance(states[1]);
  EXPECT(sum, SUM + PARTS);
#pragma omp target update from(states)
  EXPECT(advance(states[1]), SUM + 2 * PARTS);
#pragma omp target exit data map(release : states)
  EXPECT(count_present() + is_present(states), 0);
}

static void inside_a_mapper() {
  Owner owner{{2, cells[0]}, {{}, {2, cells[1]}}, cells[2]};
  cells[0][0] = cells[1][0] = cells[2][0] = 1;
#pragma omp target data map(owner)
  {
    EXPECT(count_present(), 3);
#pragma omp target
    owner.own[0] += owner.named.items[0] + owner.unnamed[1].items[0];
  }
  EXPECT(cells[2][0], 3);
  EXPECT(count_present() + is_present(&owner), 0);
}

// clang would give the mapper to the item after the vector.
static void between_members() {
  Pair pair{};
  State state{};
  Vector vector{2, cells[0]}, table[1][1] = {{{2, cells[1]}}};
#pragma omp target data map(state.step, vector, state.last, pair.before, table)
  EXPECT(count_present(), 2);
}

static void in_a_lambda() {
  Vector vector{2, cells[0]};
  int factor = 3;
  cells[0][0] = 2;
  auto scale = [vector, &factor] { vector.items[0] *= factor; };
#pragma omp target map(to : factor) map(scale)
  scale();
  EXPECT(cells[0][0], 6);
}

static void only_in_its_block() {
  struct Span {
    int *items;
  };
  struct {
    Span spans[1];
  } holder{{{cells[0]}}};
  {
#pragma omp declare mapper(Span s) map(s, s.items[0 : 2])
#pragma omp target data map(holder)
    EXPECT(count_present(), 1);
  }
#pragma omp target data map(holder)
  EXPECT(count_present(), 0);
}

template <class T> struct Holder {
  struct Span {
    T *items;
  };
#pragma omp declare mapper(Span s) map(s, s.items[0 : 2])

  void map_itself() {
#pragma omp target data map(*this)
    EXPECT(count_present(), 1);
  }

  Span span;
};

int main() {
  Holder<int>{{cells[0]}}.map_itself();
  regions();
  data_constructs();
  inside_a_mapper();
  between_members();
  in_a_lambda();
  only_in_its_block();
  return failures;
}
