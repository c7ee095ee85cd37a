/* Looks up names and symbols. From the outermost, the scopes are: all files, one file, a function,
 * and its blocks. */
#include "parser.h"

#include <search.h>
#include <string.h>

void ptx_scope_open(ptx_parser *parser) {
  ptx_scope *scope = ptx_allocate(parser->program, sizeof *scope);
  *scope = (ptx_scope){parser->scope, parser->program->newest_scope, NULL};
  parser->scope = parser->program->newest_scope = scope;
}

void ptx_scope_close(ptx_parser *parser) { parser->scope = parser->scope->parent; }

static int compare(const void *left, const void *right) {
  const ptx_token *a = left, *b = right;
  return a->length != b->length ? a->length - b->length
                                : memcmp(a->text, b->text, (size_t)a->length);
}

static ptx_name *find_here(const ptx_scope *scope, ptx_token token) {
  ptx_name **found = (ptx_name **)tfind(&token, &scope->names, compare);
  return found ? *found : NULL;
}

const ptx_name *ptx_name_find(const ptx_scope *scope, ptx_token token) {
  const ptx_name *name = NULL;
  for (; scope && !name; scope = scope->parent)
    name = find_here(scope, token);
  return name;
}

ptx_name *ptx_name_add(ptx_parser *parser, ptx_scope *scope, ptx_token token, ptx_name_kind kind) {
  if (find_here(scope, token))
    ptx_fail(parser, "a name that is not yet taken");
  ptx_name *name = ptx_allocate(parser->program, sizeof *name);
  token.text = ptx_copy_text(parser->program, token.text, (size_t)token.length);
  *name = (ptx_name){.token = token, .kind = kind};
  if (!tsearch(name, &scope->names, compare))
    die("the host has no room for a PTX name");
  return name;
}

ptx_symbol *ptx_symbol_add(ptx_parser *parser, ptx_token token, ptx_symbol_kind kind,
                           ptx_linkage linkage, bool is_definition) {
  ptx_scope *scope = linkage == LINKAGE_PRIVATE ? parser->scope : &parser->program->linkage;
  ptx_name *name = find_here(scope, token);
  if (!name) {
    name = ptx_name_add(parser, scope, token, NAME_SYMBOL);
    name->symbol = ptx_declare(parser->program, name->token.text, kind);
    name->symbol->is_defined = false;
  }
  ptx_symbol *symbol = name->symbol;
  if (!symbol || symbol->kind != kind)
    ptx_fail(parser, "a name that is not yet taken");
  if (symbol->is_defined && (!is_definition || linkage == LINKAGE_WEAK))
    return ptx_allocate(parser->program, sizeof *symbol);
  if (symbol->is_defined && !symbol->is_weak)
    ptx_fail(parser, "only one definition");
  symbol->is_defined = is_definition;
  symbol->is_weak = linkage == LINKAGE_WEAK;
  return symbol;
}
