/* Runs the case that the first argument names, and exits with the second as its status. With no
 * arguments, it lists the cases. */
#include <stdlib.h>
#include <string.h>

#include "cases.h"

struct test_case *test_cases;

int main(int argc, char **argv) {
  static double all[3 * N];
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (const struct test_case *entry = test_cases; entry; entry = entry->next) {
    if (argc < 2) {
      puts(entry->name);
    } else if (!strcmp(argv[1], entry->name)) {
      entry->run(all + N);
      return argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    }
  }
  return argc < 2 ? 0 : 2;
}
