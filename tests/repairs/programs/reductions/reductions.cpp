// Reductions of every kind of item, on every construct.
// flags: -fopenmp-version=52 -Wno-openmp-mapping
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <omp.h>

static int failures;
#define CHECK(...) \
  ((__VA_ARGS__) ? 0 : (failures++, printf("line %d: %s\n", __LINE__, #__VA_ARGS__)))

enum { N = 300 };

template <typename T, int Length, int Alignment = alignof(T)> struct alignas(Alignment) Vector {
  T at[Length];
  void operator+=(const Vector &other) {
    for (int i = 0; i < Length; i++)
      at[i] += other.at[i];
  }
};

struct __attribute__((packed)) Packed {
  char tag;
  double sum;
  short count;
};
// NOLINTBEGIN(bugprone-narrowing-conversions): adding shorts
#pragma omp declare reduction(+ : Packed : omp_out.sum += omp_in.sum, \
                                  omp_out.count += omp_in.count) initializer(omp_priv = {})
// NOLINTEND(bugprone-narrowing-conversions)

// Sizes that are no multiple of a word, and alignments below and above that of one.
static void structs() {
  using Bytes = Vector<char, 11>;
  using Shorts = Vector<short, 7>;
  using Floats = Vector<float, 3>;
  using Line = Vector<float, 4, 128>;
#pragma omp declare reduction(+ : Bytes, Shorts, Floats, Line : omp_out += omp_in) \
    initializer(omp_priv = {})
  Bytes bytes = {};
  Shorts shorts = {};
  Floats floats = {};
  Line line = {};
  Packed packed = {'x', 0, 0};
  std::complex<double> complex = 1;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(100) \
    reduction(+ : bytes, floats, shorts, packed)
  for (int i = 0; i < N; i++) {
    bytes.at[i % 11]++, shorts.at[i % 7]++, floats.at[i % 3] += 2;
    packed.sum += i, packed.count++;
  }
  CHECK(bytes.at[0] == 28 && bytes.at[10] == 27 && shorts.at[0] == 43 && shorts.at[6] == 42);
  CHECK(floats.at[0] == 200 && floats.at[2] == 200);
  CHECK(packed.tag == 'x' && packed.sum == 44850 && packed.count == N);
#pragma omp declare reduction(+ : std::complex<double> : omp_out += omp_in)
#pragma omp target teams loop num_teams(5) thread_limit(70) reduction(+ : line, complex)
  for (int i = 0; i < N; i++) {
    line.at[i % 4]++;
    complex += std::complex<double>(1, i);
  }
  CHECK(line.at[0] == 75 && line.at[3] == 75 && complex == std::complex<double>(N + 1, 44850));
}

// A class's own operators serve a built-in reduction.
struct Count {
  long value = 0;
  Count operator+(Count other) const { return {value + other.value}; }
};

// On a CPU, the wider of these have no atomic instructions.
static void scalars() {
  __extension__ double _Complex sum = 0, product = 1;
  __extension__ float _Complex turned = 1;
  __extension__ __int128 wide = 0;
  alignas(64) bool any = false;
  Count count;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(70) \
    reduction(+ : sum, wide, count) reduction(* : product, turned) reduction(|| : any)
  for (int i = 0; i < N; i++) {
    sum += (decltype(sum)){1, (double)i};
    wide += (decltype(wide))1 << 70;
    if (i % 100 == 0)
      product *= (decltype(product)){0, 2}, turned *= (decltype(turned)){0, 1};
    any = any || i == 299;
    count = count + Count{2};
  }
  CHECK(__real__ sum == N && __imag__ sum == 44850 && wide >> 70 == N && any);
  CHECK(__imag__ product == -8 && __imag__ turned == -1 && count.value == 2 * N);
}

static void arrays() {
  enum { BINS = 3001 };
  static double bins[BINS];
  char letters[5] = {};
  int table[4][3] = {}, sixteen[16] = {};
  int *pointer = sixteen;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(5) reduction(+ : bins)
  for (int i = 0; i < 2 * BINS; i++)
    bins[i % BINS] += i;
  int wrong = 0;
  for (int i = 0; i < BINS; i++)
    wrong += bins[i] != 2 * i + BINS;
  CHECK(!wrong);
#pragma omp target teams distribute parallel for num_teams(9) thread_limit(130) \
    reduction(max : letters) reduction(+ : table, pointer[3 : 12])
  for (int i = 0; i < N; i++) {
    letters[i % 5] = letters[i % 5] > i % 100 ? letters[i % 5] : (char)(i % 100);
    table[1 + i % 2][i % 3]++;
    pointer[3 + i % 12]++;
  }
  CHECK(letters[0] == 95 && letters[4] == 99);
  CHECK(table[0][2] == 0 && table[1][0] == 50 && table[2][2] == 50 && table[3][0] == 0);
  CHECK(sixteen[2] == 0 && sixteen[3] == 25 && sixteen[14] == 25 && sixteen[15] == 0);
}

static void orphaned(float *at) {
#pragma omp for reduction(+ : at[ : 3])
  for (int i = 0; i < N; i++)
    at[i % 3]++;
}

static void constructs() {
  long rows[20] = {};
  Vector<float, 3> total = {};
  int sections[3] = {}, nested[3] = {};
#pragma omp target teams distribute num_teams(70) thread_limit(40) reduction(+ : rows)
  for (int i = 0; i < 80; i++) {
#pragma omp parallel for reduction(+ : rows)
    for (int j = 0; j < 40; j++)
      rows[j % 20] += i;
  }
  CHECK(rows[0] == 6320 && rows[19] == 6320);
#pragma omp target parallel num_threads(70) map(total, sections, nested)
  {
    orphaned(total.at);
#pragma omp sections reduction(+ : sections)
    {
      sections[0] += 1;
#pragma omp section
      sections[2] += 2;
    }
#pragma omp for reduction(+ : nested)
    for (int i = 0; i < 90; i++)
#pragma omp parallel for reduction(+ : nested)
      for (int j = 0; j < 3; j++)
        nested[j] += j;
  }
  CHECK(total.at[0] == 100 && total.at[2] == 100 && sections[0] == 1 && sections[2] == 2);
  CHECK(nested[1] == 90 && nested[2] == 180);
}

static void tasks() {
  int counts[3] = {}, looped[2] = {};
#pragma omp target parallel for num_threads(40) reduction(task, + : counts)
  for (int i = 0; i < 90; i++) {
#pragma omp task in_reduction(+ : counts)
    counts[i % 3]++;
  }
  CHECK(counts[0] == 30 && counts[2] == 30);
#pragma omp target map(looped)
#pragma omp taskloop num_tasks(4) reduction(+ : looped)
  for (int i = 0; i < 10; i++)
    looped[i % 2] += i;
  CHECK(looped[0] == 20 && looped[1] == 25);
}

static void flags() {
  bool any[4] = {}, all[4] = {true, true, true, true},
       *odd = new bool[4]{false, false, false, false};
#pragma omp target teams distribute parallel for reduction(|| : any) reduction(&& : all) \
    reduction(^ : odd[ : 4])
  for (int i = 0; i < 7; i++) {
    any[i % 4] = any[i % 4] || i == 6;
    all[i % 4] = all[i % 4] && i != 5;
    odd[i % 4] = !odd[i % 4];
  }
  CHECK(!any[1] && any[2] && all[0] && !all[1] && !odd[2] && odd[3]);
  delete[] odd;
}

static void scan(int length) {
  int before[N], sum = 0;
#pragma omp target map(before, sum)
#pragma omp parallel for num_threads(40) reduction(inscan, + : sum)
  for (int i = 0; i < length; i++) {
    sum += i;
#pragma omp scan inclusive(sum)
    before[i] = sum - i;
  }
  CHECK(sum == length * (length - 1) / 2 && before[length - 1] == sum - (length - 1));
}

// Points into itself, so a copy of its bytes is not a copy of it.
struct Cursor {
  int room[2] = {}, *at = room;
  Cursor() = default;
  Cursor(const Cursor &) = delete;
};
#pragma omp declare reduction(+ : Cursor : *omp_out.at += *omp_in.at)

// Owns memory, and spoils it when it is destroyed.
struct Owner {
  int *sum = (int *)calloc(1, sizeof(int));
  Owner() = default;
  Owner(const Owner &) = delete;
  ~Owner() {
    *(volatile int *)sum = -1000;
    free(sum);
  }
};
#pragma omp declare reduction(+ : Owner : *omp_out.sum += *omp_in.sum)

static void objects() {
  int cursor_sum = 0, owner_sum = 0;
#pragma omp target map(cursor_sum, owner_sum) thread_limit(160)
  {
    Cursor cursor;
    Owner owner;
#pragma omp parallel for reduction(+ : cursor, owner)
    for (int i = 0; i < N; i++)
      *cursor.at += i, *owner.sum += 2;
    cursor_sum = cursor.room[0], owner_sum = *owner.sum;
  }
  CHECK(cursor_sum == 44850 && owner_sum == 2 * N);
  Owner owner;
#pragma omp target data map(owner, owner.sum[ : 1])
#pragma omp target teams distribute parallel for num_teams(5) thread_limit(10) reduction(+ : owner)
  for (int i = 0; i < N; i++)
    *owner.sum += 2;
  CHECK(*owner.sum == 2 * N);
}

int main() {
  scalars();
  structs();
  arrays();
  constructs();
  tasks();
  flags();
  scan(1), scan(64), scan(65);
  objects();
  return failures != 0;
}
