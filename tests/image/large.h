/* Builds valid images of any size. Each has `count` of something, and is valid until the next is
 * built. */
#pragma once
#include "image/bytes.h"

struct lt_bytes cubin_of_symbols(size_t count);
struct lt_bytes cubin_of_sections(size_t count);
/* All its symbols have the same name, which has `count` characters. */
struct lt_bytes cubin_of_one_long_name(size_t count);
struct lt_bytes library_of_relocations(size_t count);
/* Its data has the starts of containers that are not there. */
struct lt_bytes library_of_false_starts(size_t count);
struct lt_bytes code_object_of_kernels(size_t count);
struct lt_bytes ptx_of_kernels(size_t count);
struct lt_bytes ptx_of_nested_braces(size_t count);
struct lt_bytes bitcode_of_blocks(size_t count);
struct lt_bytes fatbin_of_members(size_t count);
struct lt_bytes row_of_wrappers(size_t count);
struct lt_bytes archive_of_members(size_t count);

/* Each zstd member unpacks to `unpacked` spaces, and takes four bytes for each 128 KiB of them. */
struct lt_bytes fatbin_of_spaces(size_t count, size_t unpacked);
