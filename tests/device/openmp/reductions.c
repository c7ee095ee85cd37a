/* Tests reductions over threads and over teams. */
#include "device/device.h"

struct span {
  char least;
  double most;
  short count;
};

static void join(struct span *to, const struct span *from) {
  to->least = to->least < from->least ? to->least : from->least;
  to->most = to->most > from->most ? to->most : from->most;
  to->count = (short)(to->count + from->count);
}

#pragma omp declare reduction(join : struct span : join(&omp_out, &omp_in)) \
    initializer(omp_priv = {127, 0, 0})

TEST(a_region_of_any_size_reduces) {
  for (int threads = 1; threads <= 1024; threads += threads < 4 ? 1 : threads < 70 ? 29 : 311) {
    long spmd = 3, generic = 3;
#pragma omp target parallel num_threads(threads) reduction(+ : spmd)
    spmd += omp_get_thread_num() + 1;
    assert_int_equal(spmd, 3 + threads * (threads + 1) / 2);
    int part = threads % 250;
#pragma omp target teams num_teams(1) thread_limit(part + 32) map(generic)
    {
      opaque(NULL);
#pragma omp parallel num_threads(part) reduction(+ : generic)
      generic += omp_get_thread_num() + 1;
    }
    assert_int_equal(generic, 3 + part * (part + 1) / 2);
  }
}

TEST(each_type_and_operator_reduces) {
  enum { N = 300 };
  unsigned char bits = 0;
  short least = 999;
  bool all = true, any = false;
  float product = 1;
  _Complex double sum = 0;
  int bins[5] = {1};
  struct span span = {100, 0, 0};
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(70) reduction(^ : bits) \
    reduction(min : least) reduction(&& : all) reduction(|| : any) reduction(* : product)          \
    reduction(+ : sum, bins) reduction(join : span)
  for (int i = 0; i < N; i++) {
    bits ^= (unsigned char)(i == 7 || i == 250 ? i : 0);
    least = (short)(N - i < least ? N - i : least);
    all = all && i != 170;
    any = any || i == 299;
    product *= i % 30 ? 1 : 2;
    sum += __builtin_complex(1.0, (double)i);
    bins[i % 5]++;
    join(&span, &(struct span){(char)(i % 50 + 3), i, 1});
  }
  assert_true(bits == (7 ^ 250) && least == 1 && !all && any && product == 1024);
  assert_true(sum == __builtin_complex((double)N, N * (N - 1) / 2.0));
  assert_memory_equal(bins, ((int[]){61, 60, 60, 60, 60}), sizeof bins);
  assert_true(span.least == 3 && span.most == N - 1 && span.count == N);
}

/* These counts lie on both sides of the size of a warp, of a team, of a generic kernel's reduction
 * groups, and of clang's 1,024 records. */
static const int team_counts[] = {1, 2, 33, 64, 65, 131, 1100};

TEST(any_number_of_teams_reduces_in_each_mode) {
  for (size_t index = 0; index < sizeof team_counts / sizeof *team_counts; index++) {
    int teams = team_counts[index];
    long spmd = 5, made_spmd = 5, generic = 5, expected = 5 + teams * (teams + 1L) / 2;
    int threads = teams > 200 ? 1 : 40; // NOLINT(clang-analyzer-deadcode.DeadStores)
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads) \
    reduction(+ : spmd)
    for (int i = 1; i <= teams; i++)
      spmd += i;
    assert_int_equal(spmd, expected);
#pragma omp target teams distribute num_teams(teams) thread_limit(threads) reduction(+ : made_spmd)
    for (int i = 1; i <= teams; i++) {
#pragma omp parallel for reduction(+ : made_spmd)
      for (int j = 0; j < 2; j++)
        made_spmd += j ? i : 0;
    }
    assert_int_equal(made_spmd, expected);
#pragma omp target teams num_teams(teams) thread_limit(threads) reduction(+ : generic)
    {
      opaque(NULL);
      generic += omp_get_team_num() + 1;
    }
    assert_int_equal(generic, expected);
  }
}

/* Returns values whose sum would round differently in another order. */
static float uneven(int i) {
  return (float)(i * 7919 % 1009 - 504) / (float)(i % 13 + 1) * (i % 7 ? 1.f : 1e4f);
}

TEST(the_same_shape_gives_the_same_bits) {
  float first[2];
  for (int round = 0; round < 3; round++) {
    float spmd = 0, generic = 0;
#pragma omp target teams distribute parallel for num_teams(70) thread_limit(33) reduction(+ : spmd)
    for (int i = 0; i < 5000; i++)
      spmd += uneven(i);
#pragma omp target teams distribute num_teams(150) thread_limit(1) reduction(+ : generic)
    for (int i = 0; i < 150; i++)
      generic += uneven(i);
    if (!round)
      memcpy(first, (float[]){spmd, generic}, sizeof first);
    assert_memory_equal(first, ((float[]){spmd, generic}), sizeof first);
  }
}

/* If the runtime opened a region for each chunk, as clang asks, each thread's private copy would be
 * initialised 8 times. */
TEST(a_team_reduces_once_however_long_its_loop) {
  int sum = 0, fresh = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(64) \
    reduction(+ : sum, fresh)
  for (int i = 0; i < 1024; i++)
    fresh += !sum++;
  assert_int_equal(sum, 1024);
  assert_int_equal(fresh, 2 * 64);
}

TEST(reductions_in_flight_together_do_not_mix) {
  int sums[4] = {0};
  for (int k = 0; k < 4; k++) {
#pragma omp target teams distribute parallel for num_teams(5) thread_limit(32) \
    reduction(+ : sums[k : 1]) nowait
    for (int i = 0; i < 200; i++)
      sums[k] += k + 1;
  }
#pragma omp taskwait
  assert_memory_equal(sums, ((int[]){200, 400, 600, 800}), sizeof sums);
}

int run_reductions(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_region_of_any_size_reduces),
      cmocka_unit_test(each_type_and_operator_reduces),
      cmocka_unit_test(any_number_of_teams_reduces_in_each_mode),
      cmocka_unit_test(the_same_shape_gives_the_same_bits),
      cmocka_unit_test(a_team_reduces_once_however_long_its_loop),
      cmocka_unit_test(reductions_in_flight_together_do_not_mix),
  };
  return cmocka_run_group_tests_name("reductions", tests, prove_device, NULL);
}
