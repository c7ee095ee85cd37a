/* Lists AMD's processors, and reads which of them a code object's header or a target ID names. */
#include "image/amd_kernels.h"
#include "image/formats/elf_file.h"

enum { OSABI_HSA = 64 };
/* The ABI version byte is the code object version less two. */
enum { VERSION_BIAS = 2, OLDEST_VERSION = 5, NEWEST_VERSION = 6 };

enum {
  GFX9 = 0x51,
  GFX9_4 = 0x5f,
  GFX10_1 = 0x52,
  GFX10_3 = 0x53,
  GFX11 = 0x54,
  GFX11_7 = 0x62,
  GFX12 = 0x59,
  GFX12_5 = 0x5b,
  GFX13 = 0x63,
};

/* Indexed by the low byte of e_flags. The names are arrays so that they need no relocations. */
static const struct {
  char name[16];
  unsigned char generic;
} processors[] = {
    [0x28] = {"gfx801", 0},
    [0x29] = {"gfx802", 0},
    [0x2a] = {"gfx803", 0},
    [0x2b] = {"gfx810", 0},
    [0x2c] = {"gfx900", GFX9},
    [0x2d] = {"gfx902", GFX9},
    [0x2e] = {"gfx904", GFX9},
    [0x2f] = {"gfx906", GFX9},
    [0x30] = {"gfx908", 0},
    [0x31] = {"gfx909", GFX9},
    [0x3f] = {"gfx90a", 0},
    [0x32] = {"gfx90c", GFX9},
    [0x40] = {"gfx940", 0},
    [0x4b] = {"gfx941", 0},
    [0x4c] = {"gfx942", GFX9_4},
    [0x4f] = {"gfx950", GFX9_4},
    [0x33] = {"gfx1010", GFX10_1},
    [0x34] = {"gfx1011", GFX10_1},
    [0x35] = {"gfx1012", GFX10_1},
    [0x42] = {"gfx1013", GFX10_1},
    [0x36] = {"gfx1030", GFX10_3},
    [0x37] = {"gfx1031", GFX10_3},
    [0x38] = {"gfx1032", GFX10_3},
    [0x39] = {"gfx1033", GFX10_3},
    [0x3e] = {"gfx1034", GFX10_3},
    [0x3d] = {"gfx1035", GFX10_3},
    [0x45] = {"gfx1036", GFX10_3},
    [0x41] = {"gfx1100", GFX11},
    [0x46] = {"gfx1101", GFX11},
    [0x47] = {"gfx1102", GFX11},
    [0x44] = {"gfx1103", GFX11},
    [0x43] = {"gfx1150", GFX11},
    [0x4a] = {"gfx1151", GFX11},
    [0x55] = {"gfx1152", GFX11},
    [0x58] = {"gfx1153", GFX11},
    [0x57] = {"gfx1154", 0},
    [0x5d] = {"gfx1170", GFX11_7},
    [0x5e] = {"gfx1171", GFX11_7},
    [0x5c] = {"gfx1172", GFX11_7},
    [0x48] = {"gfx1200", GFX12},
    [0x4e] = {"gfx1201", GFX12},
    [0x49] = {"gfx1250", GFX12_5},
    [0x5a] = {"gfx1251", GFX12_5},
    [0x50] = {"gfx1310", GFX13},
    [GFX9] = {"gfx9-generic", 0},
    [GFX9_4] = {"gfx9-4-generic", 0},
    [GFX10_1] = {"gfx10-1-generic", 0},
    [GFX10_3] = {"gfx10-3-generic", 0},
    [GFX11] = {"gfx11-generic", 0},
    [GFX11_7] = {"gfx11-7-generic", 0},
    [GFX12] = {"gfx12-generic", 0},
    [GFX12_5] = {"gfx12-5-generic", 0},
    [GFX13] = {"gfx13-generic", 0},
};

const char *lt_amdgpu_name(uint32_t processor) {
  bool known = processor < LT_COUNT(processors) && processors[processor].name[0];
  return known ? processors[processor].name : NULL;
}

uint32_t lt_amdgpu_generic(uint32_t processor) {
  return processor < LT_COUNT(processors) ? processors[processor].generic : 0;
}

static bool parse_features(struct lt_bytes text, struct lt_target *target) {
  while (text.size > 0) {
    enum lt_amd_feature *feature;
    if (lt_bytes_skip(&text, ":xnack"))
      feature = &target->xnack;
    else if (lt_bytes_skip(&text, ":sramecc"))
      feature = &target->sramecc;
    else
      return false;
    if (lt_bytes_skip(&text, "+"))
      *feature = LT_AMD_ON;
    else if (lt_bytes_skip(&text, "-"))
      *feature = LT_AMD_OFF;
    else
      return false;
  }
  return true;
}

bool lt_amdgpu_parse(struct lt_bytes name, struct lt_target *out) {
  for (uint32_t i = 0; i < LT_COUNT(processors); i++) {
    struct lt_bytes rest = name;
    struct lt_target target = {.family = LT_FAMILY_AMD, .processor = i};
    if (processors[i].name[0] && lt_bytes_skip(&rest, processors[i].name) &&
        parse_features(rest, &target)) {
      *out = target;
      return true;
    }
  }
  return false;
}

lt_status lt_amdgpu_read_target(const struct lt_elf *elf, struct lt_target *out) {
  const Elf64_Ehdr *header = &elf->header;
  if (header->e_ident[EI_OSABI] != OSABI_HSA)
    return LT_MALFORMED("the AMDGPU image is for OS ABI %u, not HSA (64); build it with "
                        "--target=amdgcn-amd-amdhsa",
                        header->e_ident[EI_OSABI]);
  /* The version decides where a kernel looks for its hidden arguments. */
  int version = header->e_ident[EI_ABIVERSION] + VERSION_BIAS;
  if (version < OLDEST_VERSION || version > NEWEST_VERSION)
    return LT_MALFORMED("the AMDGPU image is code object version %d, and only %d and %d are "
                        "supported; build it with -mcode-object-version=%d",
                        version, OLDEST_VERSION, NEWEST_VERSION, OLDEST_VERSION);
  uint32_t flags = header->e_flags;
  if ((flags & 0xff) == 0)
    return LT_MALFORMED("the AMDGPU image names no processor; build it with -mcpu=gfx...");
  *out = (struct lt_target){.family = LT_FAMILY_AMD,
                            .processor = flags & 0xff,
                            .xnack = (enum lt_amd_feature)(flags >> 8 & 3),
                            .sramecc = (enum lt_amd_feature)(flags >> 10 & 3)};
  return NULL;
}

bool lt_amd_relabel(unsigned char *code_object, const struct lt_target *device) {
  enum { FEATURE_BITS = 0xf00 };
  Elf64_Ehdr header;
  memcpy(&header, code_object, sizeof header);
  if (header.e_ident[EI_ABIVERSION] + VERSION_BIAS == OLDEST_VERSION)
    return false;
  header.e_ident[EI_ABIVERSION] = OLDEST_VERSION - VERSION_BIAS;
  header.e_flags = (header.e_flags & FEATURE_BITS) | device->processor;
  memcpy(code_object, &header, sizeof header);
  return true;
}
