// A kernel may print more than the output buffer holds, and each thread's lines stay in order.
// on: sm_90 gfx90a
// levels: -O2
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../parts/expect.h"

enum { THREADS = 128, LINES = 36, WIDTH = 2000 };

int main(void) {
  static char text[WIDTH + 1], line[2 * WIDTH];
  memset(text, 'x', WIDTH);
  FILE *file = tmpfile();
  if (!file)
    return 1;
  int saved = dup(STDOUT_FILENO);
  dup2(fileno(file), STDOUT_FILENO);
#pragma omp target teams distribute parallel for num_teams(1) map(to : text)
  for (int thread = 0; thread < THREADS; thread++)
    for (int i = 0; i < LINES; i++)
      printf("%d %d %s\n", thread, i, text);
  fflush(stdout);
  dup2(saved, STDOUT_FILENO);

  int seen[THREADS] = {0}, whole = 0;
  EXPECT(fseek(file, 0, SEEK_SET), 0);
  while (fgets(line, sizeof line, file)) {
    char *rest;
    long thread = strtol(line, &rest, 10), i = strtol(rest, &rest, 10);
    whole += thread >= 0 && thread < THREADS && i == seen[thread]++ &&
             strspn(rest + 1, "x") == WIDTH && rest[1 + WIDTH] == '\n';
  }
  fclose(file);
  EXPECT(whole, THREADS * LINES);
  return failures;
}
