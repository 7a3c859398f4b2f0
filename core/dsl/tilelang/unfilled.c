// Registers that a kernel accumulates into without first giving them a value. On a GPU that often goes
// unnoticed, since the compiler happens to start them at zero.
#include "dsl/tilelang/tilelang.h"
#include "ir/analysis.h"

static void clear_first_reductions(Context *cx, const Block *block, Map *used) {
  for (int i = 0; i < block->count; i++) {
    Stmt *stmt = block->items[i];
    const Buffer *result = stmt->refs[0].buffer;
    if (stmt->kind == S_REDUCE && !stmt->clear && !buffer_is_memory(result) && !map_get(used, result)) {
      WARN(cx, stmt->span, "uninitialized-read", "fill it first, or leave out `clear=False`",
           "`%s` has no value yet, so this reduction starts afresh", result->name);
      stmt->clear = true;
    }
    Accesses accesses = {0};
    (stmt->kind == S_IF ? own_accesses : all_accesses)(cx, stmt, &accesses);
    for (int j = 0; j < accesses.count; j++)
      map_put(cx, used, accesses.items[j].ref.buffer, stmt);
    if (stmt->kind == S_IF) {
      clear_first_reductions(cx, &stmt->body, used);
      clear_first_reductions(cx, &stmt->otherwise, used);
    }
  }
}

static void note_choice(Expr *e, void *found) { *(bool *)found |= e->op == E_SELECT; }

// Whether what the write leaves is sure to depend on what the buffer held.
static bool accumulates(const Access *write) {
  const Stmt *stmt = write->stmt;
  if (stmt->kind != S_STORE)
    return (stmt->kind == S_GEMM || stmt->kind == S_REDUCE) && !stmt->clear;
  bool chooses = false;
  expr_visit(stmt->args.items[0], note_choice, &chooses);
  return !chooses && expr_reads(stmt->args.items[0], write->ref.buffer);
}

void tl_check_accumulators(Builder *b) {
  Context *cx = b->cx;
  const Block *body = &b->launch.kernel->body;
  clear_first_reductions(cx, body, &(Map){0});

  Accesses accesses = block_accesses(cx, body);
  Map settled = {0}; // given a value somewhere, or warned of
  for (int i = 0; i < accesses.count; i++)
    if (accesses.items[i].writes && !accumulates(&accesses.items[i]))
      map_put(cx, &settled, accesses.items[i].ref.buffer, cx);
  for (int i = 0; i < accesses.count; i++) {
    const Access *at = &accesses.items[i];
    const Buffer *buffer = at->ref.buffer;
    if (!at->writes || buffer_is_memory(buffer) || map_get(&settled, buffer))
      continue;
    WARN(cx, at->stmt->span, "uninitialized-read", "start it with `T.clear` or `T.fill`",
         "this builds on what `%s` holds, but nothing gives it a first value", buffer->name);
    map_put(cx, &settled, buffer, cx);
  }
}
