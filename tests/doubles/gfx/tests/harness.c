/* Implements harness.h with a minimal ELF loader and a hand-made AQL packet. */
#include "harness.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

enum { RELATIVE_64 = 13, MAX_BYTES = 8 << 20 };

struct memory memory;
uint32_t target;
static _Alignas(256) unsigned char file[MAX_BYTES], image[MAX_BYTES];
static size_t image_size;
static const Elf64_Sym *symbols, *symbols_end;
static const char *names;

static void map_segments(const Elf64_Ehdr *header) {
  const Elf64_Phdr *segment = (const void *)(file + header->e_phoff);
  for (int i = 0; i < header->e_phnum; i++, segment++)
    if (segment->p_type == PT_LOAD) {
      image_size = segment->p_vaddr + segment->p_memsz;
      assert_true(image_size <= sizeof image);
      memcpy(image + segment->p_vaddr, file + segment->p_offset, segment->p_filesz);
    }
}

void load_code_object(int count, char **arguments) {
  FILE *stream = count == 3 ? fopen(arguments[2], "rb") : NULL;
  if (!stream || fread(file, 1, sizeof file, stream) < sizeof(Elf64_Ehdr) || !feof(stream)) {
    fprintf(stderr, "usage: %s TARGET CODE_OBJECT\n", arguments[0]);
    exit(2);
  }
  fclose(stream);
  target = (uint32_t)strtoul(arguments[1], NULL, 10);

  const Elf64_Ehdr *header = (const void *)file;
  const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
  map_segments(header);
  for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
    const void *start = file + section->sh_offset;
    const void *end = file + section->sh_offset + section->sh_size;
    if (section->sh_type == SHT_DYNSYM) {
      symbols = start, symbols_end = end;
      names = (const char *)file + sections[section->sh_link].sh_offset;
    }
    for (const Elf64_Rela *entry = start; section->sh_type == SHT_RELA && entry != end; entry++) {
      assert_int_equal(ELF64_R_TYPE(entry->r_info), RELATIVE_64);
      uint64_t address = (uintptr_t)image + (uint64_t)entry->r_addend;
      memcpy(image + entry->r_offset, &address, sizeof address);
    }
  }
}

static const uint32_t *descriptor_of(const char *kernel) {
  char name[80];
  snprintf(name, sizeof name, "%s.kd", kernel);
  for (const Elf64_Sym *symbol = symbols; symbol < symbols_end; symbol++)
    if (!strcmp(names + symbol->st_name, name))
      return (const void *)(image + symbol->st_value);
  fprintf(stderr, "there is no kernel %s\n", kernel);
  exit(1);
}

/* An AQL packet, and the arguments that it points at. */
struct packet {
  uint16_t header, setup, group[3], reserved;
  uint32_t grid[3], private_size, lds_size;
  uint64_t kernel, arguments_address, unused[2];
  uint64_t arguments[40];
};

static bool translate(void *packet, uint64_t address, enum gfx_access access,
                      struct gfx_span *span) {
  /* `out` is in two spans, so that an access can straddle them. */
  const struct {
    void *start;
    size_t size;
    bool allows;
  } regions[] = {{image, image_size, true},
                 {memory.out, 4096, access != GFX_EXECUTE},
                 {(char *)memory.out + 4096, sizeof memory.out - 4096, access != GFX_EXECUTE},
                 {memory.in, sizeof memory.in, access == GFX_READ},
                 {packet, sizeof(struct packet), access == GFX_READ}};
  for (size_t i = 0; i < sizeof regions / sizeof *regions; i++)
    if (address - (uintptr_t)regions[i].start < regions[i].size && regions[i].allows) {
      *span =
          (struct gfx_span){(uintptr_t)regions[i].start, regions[i].size, regions[i].start, false};
      return true;
    }
  return false;
}

struct gfx_outcome dispatch(struct launch launch) {
  const uint32_t *descriptor = descriptor_of(launch.kernel);
  struct packet packet = {
      .lds_size = descriptor[0] + (uint32_t)launch.dynamic_lds,
      .private_size = descriptor[1] + (uint32_t)launch.stack,
      .kernel = (uintptr_t)descriptor,
      .arguments_address = (uintptr_t)packet.arguments,
      .arguments = {(uintptr_t)memory.out, (uintptr_t)memory.in, launch.argument}};
  for (int axis = 0; axis < 3; axis++) {
    packet.group[axis] = launch.group[axis] ? launch.group[axis] : 1;
    packet.grid[axis] = launch.grid[axis] ? launch.grid[axis] : 1;
  }
  return gfx_run(&(struct gfx_dispatch){.target = target,
                                        .id = 77,
                                        .packet = &packet,
                                        .slot = (uintptr_t)&packet,
                                        .group_aperture = GROUP_APERTURE,
                                        .private_aperture = PRIVATE_APERTURE,
                                        .translate = translate,
                                        .is_cancelled = launch.is_cancelled,
                                        .data = &packet,
                                        .deadlock_timeout_ms = launch.deadlock_timeout_ms});
}

void finish(struct launch launch) {
  struct gfx_outcome outcome = dispatch(launch);
  if (outcome.status != GFX_FINISHED)
    fail_msg("%s: %s", launch.kernel, outcome.text);
}
