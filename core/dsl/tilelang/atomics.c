// Atomic updates of an element or of a tile.
#include "dsl/tilelang/tilelang.h"

#include <string.h>

typedef struct {
  ExprOp op;
  MemoryOrder order;
  Span span;
} Update;

static Update update_of(Py *py, const PyCall *call, ExprOp op, Value order, MemoryOrder usual) {
  static const char *const names[] = {[ORDER_RELAXED] = "relaxed",
                                      [ORDER_ACQUIRE] = "acquire",
                                      [ORDER_RELEASE] = "release",
                                      [ORDER_ACQ_REL] = "acq_rel",
                                      [ORDER_SEQ_CST] = "seq_cst"};
  tl_ignore_hints(py, call);
  const char *name = py_given(order) ? py_to_string(py, order) : names[usual];
  for (int i = 0; i < COUNT_OF(names); i++)
    if (!strcmp(names[i], strcmp(name, "consume") != 0 ? name : "acquire"))
      return (Update){op, (MemoryOrder)i, call->span};
  REFUSE(py, "value-error", "use relaxed, acquire, release, acq_rel or seq_cst",
         "there is no memory order \"%s\"", name);
}

// Returns the old value if that is wanted.
static Expr *apply(Builder *b, Update update, Place element, Expr *value, bool old_wanted) {
  Context *cx = b->cx;
  Buffer *buffer = element.tensor->buffer;
  tl_refuse_nibbles(b->py, element.tensor);
  if (!buffer_is_memory(buffer))
    REFUSE(b->py, "unsupported", "update it with an assignment",
           "an atomic works on global or shared memory, and `%s` is in registers", buffer->name);
  if (element.tensor->type != buffer->type || (old_wanted && element.tensor->is_view))
    REFUSE(b->py, "unsupported", "use the buffer itself", "this atomic cannot go through a view of `%s`",
           buffer->name);
  if (update.op == E_BITOR ? dtype_is_float(buffer->type)
                           : buffer->type == DT_BOOL || dtype_is_minifloat(buffer->type))
    REFUSE(b->py, "type-error", "use a buffer of int32", "this atomic does not work on %s",
           dtype_name(buffer->type));
  Frame *outside = b->frame;
  Ref ref = tl_storage(b, update.span, element);
  Stmt *stmt = tl_emit(b, S_ATOMIC, update.span);
  stmt->refs[0] = ref;
  stmt->args = EXPRS(cx, ex_cast(cx, buffer->type, value));
  stmt->op = update.op;
  stmt->order = update.order;
  tl_close_to(b, outside);
  if (!old_wanted)
    return NULL;
  b->last_atomic = stmt;
  return tl_result(b, stmt, "old", buffer->type);
}

// A block does an atomic on a tile once, though each of its threads has a local array. NULL for other tiles.
static Expr *own_operand(Builder *b, Value value) {
  Place from = tl_place(b->py, value, "the value");
  if (from.tensor->buffer->scope != SCOPE_LOCAL || b->frame->in_parallel || b->launch.kernel == NULL ||
      b->launch.kernel->threads == 1)
    return NULL;
  if (tl_long_extents(b->cx, from).count)
    REFUSE(b->py, "unsupported", "loop over its elements to add each thread's, or use a fragment",
           "an atomic on a tile is done once for the block, but each thread has its own `%s`",
           from.tensor->buffer->name);
  return tl_load(b, tl_element_at(b->cx, from, (Exprs){0}));
}

static void apply_to_tile(Builder *b, Update update, Place to, Value value) {
  Context *cx = b->cx;
  Frame *outside = b->frame;
  Expr *scalar = tl_is_scalar(value) ? tl_convert(b->py, value, to.tensor->type) : own_operand(b, value);
  if (scalar) {
    scalar = tl_let(b, "operand", scalar);
    to = tl_wrapped(b, to);
    while (to.extent.count < to.index.count)
      PUSH(cx, to.extent, ex_index(cx, 1));
    Exprs at = tl_open_sweep(b, update.span, tl_long_extents(cx, to), false);
    apply(b, update, tl_element_at(cx, to, at), scalar, false);
  } else {
    Pairing pairing = tl_pair(b, "this atomic", to, tl_place(b->py, value, "the value"));
    Exprs at = tl_open_pairing(b, update.span, &pairing);
    Expr *element = tl_load_or_zero(b, tl_element_at(cx, pairing.from, at));
    apply(b, update, tl_element_at(cx, pairing.to, at), element, false);
  }
  tl_close_to(b, outside);
}

static Value atomic(Py *py, PyCall *call) {
  Builder *b = tl_builder(py);
  Update update = update_of(py, call, (ExprOp)call->def->tag, call->arg[2], ORDER_RELAXED);
  bool old_wanted = py_given(call->arg[3]) && py_truth(py, call->arg[3]);
  Place to = tl_place(py, tl_pointee(call->arg[0]), "the destination");
  Value value = py_known(py, call->arg[1]);
  if (!to.extent.count && tl_is_scalar(value)) {
    Expr *operand = tl_convert(py, value, to.tensor->type);
    Expr *old = apply(b, update, tl_wrapped(b, to), operand, old_wanted);
    return old ? tl_value(py, old) : NONE;
  }
  if (old_wanted)
    REFUSE(py, "unsupported", "update single elements", "an atomic on a tile cannot return the old values");
  apply_to_tile(b, update, to, value);
  return NONE;
}

// For a vector value, or where the old values are wanted.
static Value add_each(Py *py, const PyCall *call, Update update, bool old_wanted) {
  const Values *given = tl_lanes(call->arg[1]);
  if (given && given->count != call->def->tag)
    REFUSE(py, "shape-mismatch", "give a vector of that many lanes", "%s adds %d elements",
           tl_call_name(py, call), (int)call->def->tag);
  Values olds = {0};
  for (int i = 0; i < call->def->tag; i++) {
    Expr *value = given ? tl_expr(py, given->items[i])
                        : tl_load(tl_builder(py), tl_following(py, call->arg[1], "the value", i));
    Expr *old = apply(tl_builder(py), update, tl_following(py, call->arg[0], "the destination", i), value,
                      old_wanted);
    if (old)
      PUSH(py_context(py), olds, tl_value(py, old));
  }
  return old_wanted ? tl_vector(py, olds) : NONE;
}

static Value atomic_add_several(Py *py, PyCall *call) {
  Builder *b = tl_builder(py);
  Update update = update_of(py, call, E_ADD, ABSENT, ORDER_RELAXED);
  bool old_wanted = py_given(call->arg[2]) && py_truth(py, call->arg[2]);
  if (old_wanted || tl_lanes(call->arg[1]))
    return add_each(py, call, update, old_wanted);
  Place places[] = {tl_following(py, call->arg[0], "the destination", 0),
                    tl_following(py, call->arg[1], "the value", 0)};
  Frame *outside = b->frame;
  tl_open_run(b, call->span, places, (int)call->def->tag);
  apply(b, update, places[0], tl_load(b, places[1]), false);
  tl_close_to(b, outside);
  return NONE;
}

static Value atomic_load(Py *py, PyCall *call) {
  Builder *b = tl_builder(py);
  Place place = tl_following(py, call->arg[0], "the source", 0);
  Update update = update_of(py, call, E_ADD, call->arg[1], ORDER_SEQ_CST);
  Expr *nothing = ex_float(b->cx, place.tensor->type, -0.0); // adding +0 would change a -0
  return tl_value(py, apply(b, update, place, nothing, true));
}

static Value atomic_store(Py *py, PyCall *call) {
  Place place = tl_following(py, call->arg[0], "the destination", 0);
  Update update = update_of(py, call, E_CONST, call->arg[2], ORDER_SEQ_CST);
  apply(tl_builder(py), update, place, tl_convert(py, call->arg[1], place.tensor->type), false);
  return NONE;
}

#define ATOMIC "dst, value, memory_order=relaxed, return_prev=False, **hints"

const NativeDef tl_atomic_words[] = {
    {"atomic_add", ATOMIC, atomic, E_ADD, "Adds to an element or a tile of global or shared memory."},
    {"atomic_max", ATOMIC, atomic, E_MAX, "Keeps the greater value."},
    {"atomic_min", ATOMIC, atomic, E_MIN, "Keeps the lesser value."},
    {"atomic_or", ATOMIC, atomic, E_BITOR, "Sets bits."},
    {"atomic_addx2", "dst, value, return_prev=False", atomic_add_several, 2,
     "Adds two consecutive elements."},
    {"atomic_addx4", "dst, value, return_prev=False", atomic_add_several, 4,
     "Adds four consecutive elements."},
    {"atomic_load", "src, memory_order=seq_cst", atomic_load, 0, "Reads an element atomically."},
    {"atomic_store", "dst, src, memory_order=seq_cst", atomic_store, 0, "Writes an element atomically."},
    {0},
};
