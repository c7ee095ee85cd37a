// clang maps nothing else of a struct in which a member's member has a mapper.
// refused: declare a mapper for the struct in between too
struct vector {
  int count, *items;
};
#pragma omp declare mapper(struct vector v) map(v, v.items[0 : v.count])

struct state {
  int step;
  struct {
    struct vector values;
  } inner;
};

int main(void) {
  struct state state = {0};
#pragma omp target map(state) // refused
  state.step = 1;
  return state.step;
}
