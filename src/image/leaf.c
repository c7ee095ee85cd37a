/* Scans x86-64 code for any byte that could begin a call, an indirect branch, or a jump out of the
 * function. */
#include "image/leaf.h"

#include <string.h>

enum { CALL = 0xe8, JUMP = 0xe9, SHORT_JUMP = 0xeb, ESCAPE = 0x0f, INDIRECT = 0xff };

/* Returns the size of the displacement that follows, if `opcode` is the last opcode byte of a
 * direct jump, and otherwise 0. */
static size_t displacement_size(unsigned char before, unsigned char opcode) {
  if (opcode == JUMP || (before == ESCAPE && opcode >> 4 == 8))
    return 4;
  return opcode == SHORT_JUMP || opcode >> 4 == 7 || (opcode >= 0xe0 && opcode <= 0xe3);
}

/* The other operations with this opcode are inc, dec and push. */
static bool is_indirect_branch(unsigned char opcode, unsigned char operand) {
  unsigned operation = operand >> 3 & 7;
  return opcode == INDIRECT && operation >= 2 && operation <= 5;
}

bool lt_x86_is_leaf(const unsigned char *code, size_t size) {
  for (size_t at = 0; at + 1 < size; at++) {
    if (code[at] == CALL || is_indirect_branch(code[at], code[at + 1]))
      return false;
    size_t width = displacement_size(at ? code[at - 1] : 0, code[at]), next = at + 1 + width;
    if (!width || next > size)
      continue;
    int32_t displacement = code[at + 1] < 0x80 ? code[at + 1] : code[at + 1] - 0x100;
    if (width == sizeof displacement)
      memcpy(&displacement, &code[at + 1], width);
    if (next + (size_t)displacement >= size)
      return false;
  }
  return size > 0;
}
