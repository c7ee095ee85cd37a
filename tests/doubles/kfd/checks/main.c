/* Runs each rule in a child process, which is this program with the rule's name as its argument. */
#include "client.h"

#include <sys/resource.h>

static void run_in_child(void **state) {
  const struct rule *rule = *state;
  const struct process *child = process_run(STRINGS("/proc/self/exe", rule->name), rule->settings);
  if (child->status != (rule->fatal_signal ? 128 + rule->fatal_signal : 0))
    fail_msg("status %d\n%s%s", child->status, child->out, child->err);
  assert_contains(child->err, rule->message);
}

int main(int argc, char **argv) {
  assert_true(kfd_double_open(&control));
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  const struct rule *const tables[] = {machine_rules, memory_rules, queue_rules, NULL};
  struct CMUnitTest tests[100];
  size_t count = 0;
  for (const struct rule *const *table = tables; *table; table++)
    for (const struct rule *rule = *table; rule->name; rule++) {
      if (argc > 1 && strcmp(argv[1], rule->name) == 0) {
        alarm(60);
        rule->check();
        return 0;
      }
      tests[count++] = (struct CMUnitTest){
          .name = rule->name, .test_func = run_in_child, .initial_state = (void *)rule};
    }
  return argc > 1 || _cmocka_run_group_tests("rules", tests, count, NULL, NULL);
}
