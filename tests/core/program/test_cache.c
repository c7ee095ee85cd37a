/* Tests the on-disk cache of compiled code: keys, damaged entries, permissions and eviction. */
#include <fcntl.h>
#include <sys/stat.h>

#include "core/program/cache.h"
#include "support/scratch_folder.h"

static struct lt_digest key_of(const char *name) { return lt_sha256(name, strlen(name)); }

static struct lt_path put(const char *name, const char *text) {
  struct lt_cache_slot slot;
  size_t size;
  free(lt_cache_open(key_of(name), &slot, &size));
  lt_cache_store(&slot, text, strlen(text) + 1);
  lt_cache_close(&slot);
  return lt_path("%s/lighter/%s", folder.text, slot.name);
}

static bool has(const char *name, const char *text) {
  struct lt_cache_slot slot;
  size_t size = 0;
  char *found = lt_cache_open(key_of(name), &slot, &size);
  lt_cache_close(&slot);
  if (!found)
    return false;
  assert_int_equal(size, strlen(text) + 1);
  assert_string_equal(found, text);
  free(found);
  return true;
}

TEST(digests_agree_with_sha256sum) {
  static const size_t sizes[] = {0, 3, 55, 56, 63, 64, 65, 119, 120, 70001};
  static unsigned char bytes[70001];
  for (size_t i = 0; i < sizeof bytes; i++)
    bytes[i] = (unsigned char)(i * 131 + i / 256);
  for (size_t i = 0; i < LT_COUNT(sizes); i++) {
    assert_ok(lt_file_write(IN_FOLDER("data"), bytes, sizes[i]));
    struct lt_digest digest = lt_sha256(bytes, sizes[i]);
    char text[2 * sizeof digest + 1];
    for (size_t j = 0; j < sizeof digest; j++)
      snprintf(text + 2 * j, 3, "%02x", digest.bytes[j]);
    assert_contains(process_run(STRINGS("sha256sum", IN_FOLDER("data")), NULL)->out, text);
  }
}

TEST(an_entry_is_found_by_its_key_alone) {
  struct lt_path one = put("one", "first"), two = put("two", "second");
  assert_true(has("one", "first") && has("two", "second"));
  assert_false(has("three", ""));
  assert_int_equal(rename(one.text, two.text), 0);
  assert_false(has("two", ""));
}

TEST(a_damaged_entry_is_detected_and_replaced) {
  struct lt_path path = put("key", "code");
  char *bytes = NULL;
  size_t size = 0;
  assert_ok(lt_file_read(path.text, &bytes, &size));
  for (size_t i = 0; bytes && i < size; i++) {
    assert_ok(lt_file_write(path.text, bytes, i));
    assert_false(has("key", ""));
    bytes[i] ^= 1;
    assert_ok(lt_file_write(path.text, bytes, size));
    assert_false(has("key", ""));
    bytes[i] ^= 1;
  }
  free(bytes);
  put("key", "code");
  assert_true(has("key", "code"));
  assert_int_equal(count_files(CACHE_ENTRIES, NULL), 1);
}

TEST(a_killed_runs_temporary_file_is_replaced) {
  struct lt_path path = put("key", "code");
  assert_int_equal(rename(path.text, lt_path("%s.%d", path.text, gettid()).text), 0);
  put("key", "code");
  assert_true(has("key", "code"));
  assert_int_equal(count_files(CACHE_ENTRIES, NULL), 1);
}

TEST(another_users_entry_is_not_read) {
  struct lt_path path = put("key", "code");
  SKIP_UNLESS(chown(path.text, geteuid() + 1, (gid_t)-1) == 0, "only root can give a file away");
  assert_false(has("key", ""));
}

TEST(an_entry_that_others_can_write_is_not_read) {
  struct lt_path path = put("key", "code");
  assert_int_equal(chmod(path.text, 0606), 0);
  assert_false(has("key", ""));
  assert_int_equal(chmod(path.text, 0600), 0);
  assert_int_equal(chmod(IN_FOLDER("lighter"), 0770), 0);
  assert_false(has("key", ""));
  put("other", "code");
  assert_int_equal(count_files(CACHE_ENTRIES, NULL), 1);
  assert_int_equal(chmod(IN_FOLDER("lighter"), 0755), 0);
  assert_true(has("key", "code"));
}

TEST(the_working_directory_is_never_used) {
  assert_int_equal(chdir(folder.text), 0);
  setenv("XDG_CACHE_HOME", "relative", 1);
  setenv("HOME", ".", 1);
  put("key", "code");
  unsetenv("HOME");
  put("key", "code");
  assert_int_equal(count_files("*", NULL) + count_files(".c*", NULL), 0);
  setenv("HOME", IN_FOLDER("home"), 1);
  put("key", "code");
  assert_int_equal(count_files("home/.cache/" CACHE_ENTRIES, NULL), 1);
  assert_int_equal(chdir("/"), 0);
}

static void make_old(struct lt_path path, time_t when) {
  assert_int_equal(utimensat(AT_FDCWD, path.text, (struct timespec[]){{when, 0}, {when, 0}}, 0), 0);
}

TEST(the_least_recently_used_entries_are_evicted) {
  char text[1000] = {0};
  memset(text, 'x', sizeof text - 1);
  setenv("LIGHTER_CACHE_LIMIT", "3.5K", 1);
  make_old(put("a", text), 1000);
  make_old(put("b", text), 2000);
  make_old(put("c", text), 3000);
  assert_ok(lt_file_write(IN_FOLDER("lighter/notes"), text, sizeof text));
  make_old(lt_path("%s/lighter/notes", folder.text), 1);
  assert_true(has("a", text));
  put("d", text);
  assert_false(has("b", ""));
  assert_true(has("a", text) && has("c", text) && has("d", text));
  assert_int_equal(count_files("lighter/notes", NULL), 1);

  setenv("LIGHTER_CACHE_LIMIT", "500", 1);
  put("too large", text);
  assert_int_equal(count_files(CACHE_ENTRIES, NULL), 3);
  setenv("LIGHTER_CACHE_LIMIT", "off", 1);
  assert_false(has("a", ""));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_NEW_FOLDER(digests_agree_with_sha256sum),
      IN_NEW_FOLDER(an_entry_is_found_by_its_key_alone),
      IN_NEW_FOLDER(a_damaged_entry_is_detected_and_replaced),
      IN_NEW_FOLDER(a_killed_runs_temporary_file_is_replaced),
      IN_NEW_FOLDER(another_users_entry_is_not_read),
      IN_NEW_FOLDER(an_entry_that_others_can_write_is_not_read),
      IN_NEW_FOLDER(the_working_directory_is_never_used),
      IN_NEW_FOLDER(the_least_recently_used_entries_are_evicted),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
