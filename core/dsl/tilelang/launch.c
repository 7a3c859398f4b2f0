// `with T.Kernel(...)`, and the indices of blocks and threads.
#include "dsl/tilelang/tilelang.h"
#include "ir/analysis.h"
#include "layout/layout.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_THREADS = 128, AXES = 3 };
enum { KERNEL_COST = 2000 }; // in the evaluator's steps

typedef struct {
  Span span;
  Exprs grid;
  int threads[AXES];
} Request;

typedef struct {
  Builder *b;
  bool computed;
} Inspection;

static void inspect(Expr *e, void *data) {
  Inspection *inspection = data;
  inspection->computed |= e->op == E_LOAD || (e->op == E_VAR && map_get(&inspection->b->owners, e->var));
}

Expr *tl_before_launch(Builder *b, Expr *size, const char *what) {
  size = tl_expand(b, size);
  Inspection inspection = {b, false};
  expr_visit(size, inspect, &inspection);
  if (inspection.computed)
    REFUSE(b->py, "unsupported", "compute it from scalar parameters and T.dynamic sizes",
           "%s depends on a value that only a kernel can compute", what);
  return size;
}

Kernel *tl_new_kernel(Builder *b, Span span, Exprs grid, int threads) {
  static const char *const names[AXES] = {"bx", "by", "bz"};
  Context *cx = b->cx;
  py_charge(b->py, KERNEL_COST);
  Kernel *kernel = NEW(cx, Kernel);
  *kernel = (Kernel){.name = format(cx, "%s_kernel", b->name), .span = span, .threads = threads};
  kernel->grid_rank = grid.count ? grid.count : 1;
  for (int axis = 0; axis < kernel->grid_rank; axis++) {
    Expr *extent = kernel->grid[axis] = grid.count ? grid.items[axis] : ex_index(cx, 1);
    kernel->block[axis] =
        var_ranged(cx, names[axis], DT_I32, 0, (extent->hi < INT32_MAX ? extent->hi : INT32_MAX) - 1);
  }
  kernel->thread = var_ranged(cx, "tid", DT_I32, 0, threads - 1);
  PUSH(cx, b->kernels, kernel);
  return kernel;
}

// ---- Fragments that serve as each thread's own storage ----

typedef struct {
  Context *cx;
  Buffers fragments;
  Map shared; // those that the block's threads work on together
} Usage;

static void note_usage(Stmt *stmt, void *data) {
  Usage *usage = data;
  if (stmt->kind == S_ALLOC && stmt->refs[0].buffer->scope == SCOPE_FRAGMENT)
    PUSH(usage->cx, usage->fragments, stmt->refs[0].buffer);
  if (stmt->kind == S_FILL || !stmt_is_collective(stmt))
    return;
  Accesses accesses = {0};
  all_accesses(usage->cx, stmt, &accesses);
  for (int i = 0; i < accesses.count; i++)
    map_put(usage->cx, &usage->shared, accesses.items[i].ref.buffer, usage);
}

void tl_privatize_fragments(Context *cx, Kernel *kernel) {
  Usage usage = {.cx = cx};
  block_visit(&kernel->body, note_usage, &usage);
  Buffers candidates = {0};
  for (int i = 0; i < usage.fragments.count; i++)
    if (!map_get(&usage.shared, usage.fragments.items[i])) {
      PUSH(cx, candidates, usage.fragments.items[i]);
      LAST(candidates)->scope = SCOPE_LOCAL;
    }
  Variance variance = candidates.count ? find_variance(cx, kernel) : (Variance){0};
  for (int i = 0; i < candidates.count; i++)
    if (!map_get(&variance.varying, candidates.items[i]))
      candidates.items[i]->scope = SCOPE_FRAGMENT;
}

// ---- T.Kernel ----

static Value block_indices(Py *py, const Kernel *kernel) {
  Value indices[AXES];
  for (int axis = 0; axis < kernel->grid_rank; axis++)
    indices[axis] = tl_value(py, kernel->block[axis]->expr);
  return py_list(py, indices, kernel->grid_rank);
}

static Value enter_kernel(Py *py, Value self) {
  const Request *request = self.native->data;
  Builder *b = tl_builder(py);
  if (b->frame->in_loop && !b->launch.kernel && !b->lessons->unrolls_launches) {
    b->lessons->unrolls_launches = true;
    tl_trace_again(b);
  }
  if (b->frame->kind != FRAME_FUNCTION)
    FAIL(b->cx, request->span, "unsupported", "put each T.Kernel at the top level of its function",
         "T.Kernel cannot be inside %s", b->launch.kernel ? "another" : "a run-time loop or branch");
  if (b->returned_early.line)
    FAIL(b->cx, b->returned_early, "unsupported", "use T.thread_return, which ends only this kernel",
         "this `return` would have to skip the next T.Kernel too");
  const int *threads = request->threads;
  Kernel *kernel = tl_new_kernel(b, request->span, request->grid, threads[0] * threads[1] * threads[2]);
  b->launch = (Launch){kernel, tl_open(b, FRAME_KERNEL, &kernel->body), py_scope(py),
                       .threads = {threads[0], threads[1], threads[2]}};
  for (int axis = -1; axis < kernel->grid_rank; axis++) {
    Var *index = axis < 0 ? kernel->thread : kernel->block[axis];
    tl_own(b, index);
    map_put(b->cx, &b->unnamed, index, b);
  }
  return kernel->grid_rank == 1 ? tl_value(py, kernel->block[0]->expr) : block_indices(py, kernel);
}

static void exit_kernel(Py *py, Value self) {
  (void)self;
  Builder *b = tl_kernel_builder(py);
  tl_close(b, b->launch.frame);
  tl_check_accumulators(b);
  tl_privatize_fragments(b->cx, b->launch.kernel);
  tl_bind_parallel_loops(b);
  if (b->barriers_as_written)
    tl_join_bare_barriers(b);
  tl_dissolve_teams(b);
  tl_settle_hopper(b);
  tl_lower_returns(b);
  tl_split_phases(b);
  for (int i = 0; i < b->launch.reordered.count; i++)
    *b->launch.reordered.items[i] = *tl_tensor(b->cx, b->launch.reordered.items[i]->buffer);
  b->launch = (Launch){0};
}

static const NativeType kernel_type = {.name = "T.Kernel", .enter = enter_kernel, .exit = exit_kernel};

static void read_threads(Py *py, Value given, int threads[AXES]) {
  given = py_given(given) ? given : py_int(DEFAULT_THREADS);
  Values extents = tl_is_scalar(given) ? (Values){&given, 1, 1} : py_items(py, given);
  if (extents.count > AXES)
    REFUSE(py, "value-error", "merge some of them", "threads have at most 3 axes");
  int64_t total = 1;
  for (int axis = 0; axis < AXES; axis++) {
    int64_t extent = axis < extents.count ? tl_constant(py, extents.items[axis], "the number of threads") : 1;
    total = extent < 1 || extent > MAX_THREADS ? extent : total * extent;
    if (total < 1 || total > MAX_THREADS)
      REFUSE(py, "value-error", "128 or 256 is usual", "a block has 1 to %d threads, not %" PRId64,
             MAX_THREADS, total);
    threads[axis] = (int)extent;
  }
}

static Value kernel_word(Py *py, PyCall *call) {
  Builder *b = tl_builder(py);
  if (b->probing)
    REFUSE(py, "probed", "", "the parameters have all been declared");
  tl_import_source(py, call->arg[1]);
  Request *request = NEW(b->cx, Request);
  request->span = call->span;
  Values extents = call->rest.positional;
  if (extents.count > AXES)
    REFUSE(py, "value-error", "merge some of them", "a grid has at most 3 axes, not %d", extents.count);
  for (int axis = 0; axis < extents.count; axis++) {
    Expr *extent = tl_before_launch(b, tl_index(py, extents.items[axis]), "the grid");
    if (extent->hi < 1 || extent->lo > INT32_MAX)
      REFUSE(py, "value-error", "check the sizes that it is computed from",
             "axis %d of the grid has %" PRId64 " blocks", axis, extent->hi);
    PUSH(b->cx, request->grid, extent);
  }
  bool on_cpu = py_given(call->arg[2]) && py_truth(py, call->arg[2]);
  read_threads(py, on_cpu ? py_int(1) : call->arg[0], request->threads);
  return py_native(py, &kernel_type, request);
}

// ---- Indices ----

Expr *tl_thread_coordinate(Builder *b, int axis) {
  Expr *rest = b->launch.kernel->thread->expr;
  for (int i = 0; i < axis; i++)
    rest = ex_div(b->cx, rest, b->launch.threads[i]);
  return ex_mod(b->cx, rest, b->launch.threads[axis]);
}

enum { OF_BLOCKS = 1, EXTENT = 2, ALL_AXES = 4 };

static Value launch_value(Builder *b, int64_t question, int axis) {
  const Kernel *kernel = b->launch.kernel;
  if (!(question & OF_BLOCKS))
    return question & EXTENT ? py_int(b->launch.threads[axis])
                             : tl_value(b->py, tl_thread_coordinate(b, axis));
  if (axis >= kernel->grid_rank)
    return py_int(question & EXTENT ? 1 : 0);
  return question & EXTENT ? tl_size_value(b->py, kernel->grid[axis])
                           : tl_value(b->py, kernel->block[axis]->expr);
}

static Value launch_word(Py *py, PyCall *call) {
  Builder *b = tl_kernel_builder(py);
  int64_t question = call->def->tag;
  if (question == (OF_BLOCKS | ALL_AXES))
    return block_indices(py, b->launch.kernel);
  if (question & ALL_AXES) {
    Value values[AXES];
    for (int axis = 0; axis < AXES; axis++)
      values[axis] = launch_value(b, question, axis);
    return py_list(py, values, AXES);
  }
  int64_t axis = py_given(call->arg[0]) ? tl_constant(py, call->arg[0], "the axis") : 0;
  if (axis < 0 || axis >= AXES)
    py_raise(py, "ValueError", "the axis must be 0, 1 or 2");
  return launch_value(b, question, (int)axis);
}

static int64_t group_size(Py *py, Value given, int usual) {
  int64_t size = py_given(given) ? tl_constant(py, given, "the group's size") : usual;
  if (size < 1 || size > MAX_THREADS)
    REFUSE(py, "value-error", "leave it out", "a group cannot have %" PRId64 " members", size);
  return size;
}

enum { LANE, WARP, WARP_GROUP };

static Value group_word(Py *py, PyCall *call) {
  Builder *b = tl_kernel_builder(py);
  Expr *thread = b->launch.kernel->thread->expr;
  int64_t size = group_size(py, call->arg[0], WARP_SIZE);
  if (call->def->tag == WARP_GROUP)
    size *= group_size(py, call->arg[1], 4);
  return tl_value(py, call->def->tag == LANE ? ex_mod(b->cx, thread, size) : ex_div(b->cx, thread, size));
}

static Value sync_threads(Py *py, PyCall *call) {
  Builder *b = tl_kernel_builder(py);
  Expr *count = py_given(call->arg[1])   ? tl_expand(b, tl_index(py, call->arg[1]))
                : py_given(call->arg[0]) ? ex_index(b->cx, b->launch.kernel->threads)
                                         : NULL;
  if (b->frame->in_parallel)
    REFUSE(py, "unsupported", "split the loop in two", "T.sync_threads cannot be inside T.Parallel");
  Expr *number = py_given(call->arg[0]) ? tl_expand(b, tl_index(py, call->arg[0])) : NULL;
  Stmt *barrier = tl_emit(b, S_BARRIER, call->span);
  map_put(b->cx, &b->launch.barrier_counts, barrier, count);
  map_put(b->cx, &b->launch.barrier_numbers, barrier, number);
  map_put(b->cx, &b->launch.bare_barriers, barrier, count ? NULL : barrier);
  return NONE;
}

static Value storage_sync(Py *py, PyCall *call) {
  const char *scope = py_to_string(py, call->arg[0]);
  if (strncmp(scope, "shared", strlen("shared")) != 0)
    REFUSE(py, "unsupported", "use T.sync_threads, T.sync_warp or T.sync_grid",
           "tilec does not support the scope \"%s\" here", scope);
  return sync_threads(py, &(PyCall){.arg = (Value[]){ABSENT, ABSENT}, .span = call->span});
}

static Value use_swizzle(Py *py, PyCall *call) {
  Kernel *kernel = tl_kernel_builder(py)->launch.kernel;
  const char *order = py_given(call->arg[1]) ? py_to_string(py, call->arg[1]) : "row";
  if (strcmp(order, "row") != 0 && strcmp(order, "column") != 0)
    REFUSE(py, "value-error", "use \"row\" or \"column\"", "T.use_swizzle has no order \"%s\"", order);
  if (call->arg[2].kind != PY_ABSENT && !py_truth(py, call->arg[2]))
    return NONE;
  int64_t panel = tl_constant(py, call->arg[0], "the panel's size");
  if (panel < 0 || panel > INT16_MAX)
    REFUSE(py, "value-error", "10 is usual", "a panel is 0 to %d blocks wide", INT16_MAX);
  kernel->raster_panel = (int)panel;
  kernel->raster_columns = !strcmp(order, "column");
  return NONE;
}

const NativeDef tl_launch_words[] = {
    {"Kernel", "*grid, threads=128, prelude=, is_cpu=False", kernel_word, 0,
     "Opens a kernel of up to three grid axes, and gives the block's indices. With `is_cpu` it has one "
     "thread."},
    {"get_thread_binding", "dim=0", launch_word, 0, "The thread's index on one axis."},
    {"get_thread_bindings", "", launch_word, ALL_AXES, "The thread's three indices."},
    {"get_thread_extent", "dim=0", launch_word, EXTENT, "The number of threads on one axis."},
    {"get_thread_extents", "", launch_word, EXTENT | ALL_AXES, "The numbers of threads on all three."},
    {"get_block_binding", "dim=0", launch_word, OF_BLOCKS, "The block's index on one axis."},
    {"get_block_bindings", "", launch_word, OF_BLOCKS | ALL_AXES, "The block's indices."},
    {"get_block_extent", "dim=0", launch_word, OF_BLOCKS | EXTENT, "The number of blocks on one axis."},
    {"get_block_extents", "", launch_word, OF_BLOCKS | EXTENT | ALL_AXES,
     "The numbers of blocks on all three."},
    {"get_lane_idx", "warp_size=32", group_word, LANE, "The thread's position in its warp."},
    {"get_warp_idx", "warp_size=32", group_word, WARP, "The number of the thread's warp."},
    {"get_warp_idx_sync", "warp_size=32", group_word, WARP, "The same as `T.get_warp_idx`."},
    {"get_warp_group_idx", "warp_size=32, warps_per_group=4", group_word, WARP_GROUP,
     "The number of the thread's group of four warps."},
    {"sync_threads", "barrier_id=, arrive_count=", sync_threads, 0,
     "Waits for the block's threads, or for those that a condition selects. tilec adds the waits that "
     "shared memory needs."},
    {"tvm_storage_sync", "storage_scope", storage_sync, 0,
     "For shared memory, the same as `T.sync_threads`."},
    {"sync_grid", "", tl_sync_grid, 0, "Waits for all blocks: the rest becomes another kernel."},
    {"thread_return", "", tl_thread_return, 0, "Ends this thread's work."},
    {"use_swizzle", "panel_size, order=row, enable=True", use_swizzle, 0,
     "Starts blocks in panels, for the L2 cache."},
    {0},
};
