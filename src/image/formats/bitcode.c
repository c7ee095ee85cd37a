/* Checks that the blocks of LLVM bitcode are complete, and reads just enough to learn
 * its target. */
#include "image/formats/bits.h"
#include "image/internal.h"

enum { RECORD_VERSION = 1, RECORD_TRIPLE = 2 };
enum { FIRST_VERSION_WITH_STRING_TABLE = 2 };
/* Byte offsets in the optional header around a bitstream. */
enum { WRAPPED_OFFSET = 8, WRAPPED_SIZE = 12, WRAPPED_END = 20 };

struct short_text {
  unsigned char data[sizeof(struct lt_name)];
  size_t size;
};

struct module {
  uint64_t version;
  struct short_text triple, processor;
};

static void append(struct short_text *text, uint64_t character) {
  if (text->size < sizeof text->data)
    text->data[text->size++] = (unsigned char)character;
}

/* An attribute group spells out its strings, one character to an operand, each with a NUL. */
static void find_processor(struct bits bits, uint64_t item_width, struct short_text *processor) {
  static const char key[] = "target-cpu";
  while (read_fixed(&bits, item_width) == ITEM_PLAIN_RECORD) {
    read_variable(&bits, 6);
    size_t matched = 0;
    for (uint64_t left = read_variable(&bits, 6); left > 0 && !bits.failed; left--) {
      uint64_t operand = read_variable(&bits, 6);
      if (matched < sizeof key)
        matched = operand == (uint64_t)key[matched] ? matched + 1 : 0;
      else if (operand != 0)
        append(processor, operand);
      else
        return;
    }
  }
}

/* LLVM writes the triple before it defines any abbreviation for the module, so the search can end
 * at the first item that is neither a block nor a plain record. */
static void read_module(struct bits bits, uint64_t item_width, struct module *module) {
  while (module->triple.size == 0) {
    uint64_t item = read_fixed(&bits, item_width);
    if (item == ITEM_BLOCK) {
      struct block block = read_block(&bits);
      if (block.id == BLOCK_ATTRIBUTE_GROUPS)
        find_processor(enter_block(&bits, &block), block.item_width, &module->processor);
    } else if (item == ITEM_PLAIN_RECORD) {
      uint64_t code = read_variable(&bits, 6);
      for (uint64_t left = read_variable(&bits, 6); left > 0 && !bits.failed; left--) {
        uint64_t operand = read_variable(&bits, 6);
        if (code == RECORD_TRIPLE)
          append(&module->triple, operand);
        else if (code == RECORD_VERSION)
          module->version = operand;
      }
    } else {
      return;
    }
  }
}

static bool is_padding(struct lt_bytes bytes, size_t at) {
  while (at < bytes.size && bytes.data[at] == 0)
    at++;
  return at == bytes.size;
}

/* A module's string table comes after the module. Requiring it detects a file that was cut between
 * two blocks. */
static lt_status read_blocks(struct lt_bytes bytes, struct module *module) {
  struct bits bits = {.bytes = bytes, .at = 8 * strlen(LT_MAGIC_BITCODE)};
  bool has_module = false, lacks_strings = false;
  while (!is_padding(bytes, bits.at / 8)) {
    size_t start = bits.at / 8;
    LT_TRY(lt_bytes_require(bytes, start, 8, "bitcode", "block header"));
    bool is_block = read_fixed(&bits, OUTERMOST_WIDTH) == ITEM_BLOCK;
    struct block block = read_block(&bits);
    if (!is_block || bits.failed)
      return LT_MALFORMED("the bitcode is corrupt: no block starts at byte %zu", start);
    LT_TRY(lt_bytes_require(bytes, block.start, block.size, "bitcode", "block"));
    if (block.id == BLOCK_MODULE) {
      read_module(enter_block(&bits, &block), block.item_width, module);
      has_module = true;
      lacks_strings = module->version >= FIRST_VERSION_WITH_STRING_TABLE;
    } else if (block.id == BLOCK_STRING_TABLE) {
      lacks_strings = false;
    }
  }
  if (!has_module || lacks_strings)
    return LT_MALFORMED("the bitcode is cut short: it ends at byte %zu without a %s", bytes.size,
                        has_module ? "string table" : "module");
  return NULL;
}

static lt_status unwrap(struct lt_bytes *bytes) {
  LT_TRY(lt_bytes_require(*bytes, 0, WRAPPED_END, "bitcode", "header"));
  size_t at = lt_bytes_u32(*bytes, WRAPPED_OFFSET), size = lt_bytes_u32(*bytes, WRAPPED_SIZE);
  LT_TRY(lt_bytes_require(*bytes, at, size, "bitcode", "bitstream"));
  *bytes = lt_bytes_slice(*bytes, at, size);
  if (!lt_bytes_start_with(*bytes, LT_MAGIC_BITCODE))
    return LT_MALFORMED("the bitcode is corrupt: no bitstream starts at byte %zu", at);
  return NULL;
}

lt_status lt_bitcode_parse(struct lt_bytes bytes, const struct lt_target *label,
                           struct lt_image *out) {
  if (lt_bytes_start_with(bytes, LT_MAGIC_WRAPPED_BITCODE))
    LT_TRY(unwrap(&bytes));
  struct module module = {0};
  LT_TRY(read_blocks(bytes, &module));

  struct lt_bytes triple = {module.triple.data, module.triple.size};
  struct lt_bytes processor = {module.processor.data, module.processor.size};
  struct lt_target target = lt_target_from_triple(triple, processor);
  /* A label also has the features, which `target-cpu` leaves out. */
  if (label && (triple.size == 0 || (label->family == target.family && label->processor)))
    target = *label;
  if (target.family == LT_FAMILY_UNKNOWN && triple.size == 0)
    return LT_MALFORMED("the bitcode names no target");
  if (target.family == LT_FAMILY_UNKNOWN)
    return LT_MALFORMED("the bitcode is for %s, which is none of x86_64, aarch64, nvptx64 and "
                        "amdgcn",
                        lt_name_quote(triple).text);
  *out = lt_image_make(LT_FORMAT_BITCODE, target, bytes);
  return NULL;
}
