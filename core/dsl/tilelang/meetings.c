// Bare barriers in the branches of different threads.
//
// TileLang's pass for barriers narrows a `T.sync_threads()` to the threads that reach it. A file that turns
// the pass off gets `__syncthreads()` as written, so a barrier in one branch meets the one in another.
#include "dsl/tilelang/tilelang.h"
#include "ir/analysis.h"

typedef struct {
  Stmt *barrier;
  const bool *reaches; // for each thread, whether it may
} Site;

typedef VEC(Site) Sites;

static bool is_barrier_stmt(const Stmt *stmt) { return stmt->kind == S_BARRIER; }

static const bool *threads_inside(Builder *b, const Stmt *stmt, const bool *reaches, int side) {
  const Kernel *kernel = b->launch.kernel;
  Expr *condition = stmt->kind == S_IF ? tl_expand(b, stmt->args.items[0]) : NULL;
  if (!condition || !expr_uses(condition, kernel->thread))
    return reaches;
  bool *inside = NEW_ARRAY(b->cx, bool, kernel->threads);
  for (int t = 0; t < kernel->threads; t++)
    inside[t] = (!reaches || reaches[t]) &&
                !expr_is_int(expr_replace(b->cx, condition, kernel->thread, ex_index(b->cx, t)), side);
  return inside;
}

// `reaches` is NULL outside branches on the thread.
static void find_sites(Builder *b, const Block *block, const bool *reaches, Sites *sites) {
  for (int i = 0; i < block->count; i++) {
    Stmt *stmt = block->items[i];
    if (reaches && map_get(&b->launch.bare_barriers, stmt))
      PUSH(b->cx, *sites, ((Site){stmt, reaches}));
    for (int side = 0; side < 2; side++) {
      const Block *inner = side ? &stmt->otherwise : &stmt->body;
      if (holds_stmt(inner, is_barrier_stmt))
        find_sites(b, inner, threads_inside(b, stmt, reaches, side), sites);
    }
  }
}

// Whether some threads reach each, and none reaches both.
static bool are_apart(const bool *first, const bool *second, int threads) {
  bool in_first = false;
  bool in_second = false;
  for (int t = 0; t < threads; t++) {
    if (first[t] && second[t])
      return false;
    in_first |= first[t];
    in_second |= second[t];
  }
  return in_first && in_second;
}

void tl_join_bare_barriers(Builder *b) {
  Context *cx = b->cx;
  int threads = b->launch.kernel->threads;
  Sites sites = {0};
  find_sites(b, &b->launch.kernel->body, NULL, &sites);

  Block joined = {0};
  bool *comes = NEW_ARRAY(cx, bool, threads);
  int count = 0;
  for (int i = 0; i < sites.count; i++) {
    const bool *reaches = sites.items[i].reaches;
    bool meets = false;
    for (int j = 0; j < sites.count && !meets; j++)
      meets = sites.items[j].reaches != reaches && are_apart(reaches, sites.items[j].reaches, threads);
    for (int t = 0; meets && t < threads; t++) {
      count += reaches[t] && !comes[t];
      comes[t] |= reaches[t];
    }
    if (meets)
      PUSH(cx, joined, sites.items[i].barrier);
  }
  for (int i = 0; i < joined.count; i++) {
    map_put(cx, &b->launch.barrier_numbers, joined.items[i], ex_index(cx, 0));
    map_put(cx, &b->launch.barrier_counts, joined.items[i], ex_index(cx, count));
  }
}
