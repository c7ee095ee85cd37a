/* Writes small valid inputs, into a folder for each fuzzer under the working directory. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/sha256.h"
#include "image/synthetic.h"

static void save(const char *folder, struct blob blob) {
  static unsigned count;
  mkdir(folder, 0755);
  lt_status error = lt_file_write(lt_path("%s/%u", folder, count++).text, blob.data, blob.size);
  if (error) {
    fprintf(stderr, "make_seeds: %s\n", error->text);
    exit(1);
  }
}

static void save_image(const char *folder, struct blob blob) {
  save(folder, blob);
  save("listing", blob);
}

static void save_images(void) {
  struct shared_object host = make_shared_object(EM_X86_64), amd = make_code_object(0x53f);
  struct blob cubin = make_plain_cubin(90), ptx = make_ptx("sm_90"), fatbin = make_fatbin();
  struct blob bitcode = make_bitcode("amdgcn-amd-amdhsa", "gfx90a");
  save_image("elf", BLOB(host));
  save_image("elf", BLOB(amd));
  save_image("elf", cubin);
  save_image("ptx", ptx);
  save_image("bitcode", bitcode);

  const uint32_t header[5] = {0x0b17c0de, 0, sizeof header, (uint32_t)bitcode.size, 0};
  struct blob wrapped = BLOB(header);
  blob_append(&wrapped, bitcode.data, bitcode.size);
  save_image("bitcode", wrapped);

  fatbin_add(&fatbin, FATBIN_CUBIN, 90, FATBIN_A, cubin);
  fatbin_add(&fatbin, FATBIN_PTX, 90, FATBIN_ZSTD, ptx);
  fatbin_add(&fatbin, FATBIN_PTX, 90, FATBIN_LZ4, ptx);
  save_image("fatbin", fatbin);

  const struct entry entries[] = {{WRAPPED_BITCODE, "amdgcn-amd-amdhsa", "gfx90a:xnack+", bitcode},
                                  {WRAPPED_FATBIN, "nvptx64-nvidia-cuda", "sm_90", fatbin},
                                  {WRAPPED_SPIRV, "spirv64", "", ptx}};
  struct entry nested = {WRAPPED_OBJECT, "", "", make_wrapper(1, entries, 1)};
  save_image("wrapper", make_wrapper(2, entries, LT_COUNT(entries)));
  save_image("wrapper", make_wrapper(1, &nested, 1));
}

static void save_texts(const char *folder, const char *const *texts) {
  for (; *texts; texts++)
    save(folder, blob_of_text(*texts));
}

/* The entry ends with the trailer for a key of zeros. */
static void save_cache_entry(void) {
  static const char format[16] = "lighter cache 1";
  struct blob entry = make_ptx("sm_90");
  struct lt_digest digests[] = {{{0}}, lt_sha256(entry.data, entry.size)};
  blob_append(&entry, format, sizeof format);
  blob_append(&entry, digests, sizeof digests);
  save("cache", entry);
}

static void save_printing(void) {
  const struct {
    char format[24];
    int64_t width, number;
    double real;
    char text[8];
  } piece = {"%*ld %.2f %s %%\n", 5, -3, 2.5, "text"};
  save("format", BLOB(piece));
}

int main(void) {
  save_images();
  save_printing();
  save_texts("selector", (const char *const[]){"cuda:1,0x2,cpu", " !HSA; cuda : rank", "'!cpu:0'",
                                               "sm_90a", "compute_100f", "aarch64", "gfx11-generic",
                                               "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-", NULL});
  save_texts("settings", (const char *const[]){"1.5 GiB", "\"0x40k\"", "+18446744073709551615",
                                               " True", "off", "-1", "all", "warning", NULL});
  save_cache_entry();
  return 0;
}
