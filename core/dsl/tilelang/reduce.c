// Reductions along one axis of a tile.
#include "dsl/tilelang/tilelang.h"

#include <inttypes.h>
#include <string.h>

enum { ABSOLUTE = 256 }; // added to an ExprOp in a tag

int tl_axis_of(Py *py, Value dim, int usual, Place box) {
  int rank = box.extent.count;
  int64_t axis = py_given(dim) ? tl_constant(py, dim, "`dim`") : usual;
  if (axis < -rank || axis >= rank)
    REFUSE(py, "shape-mismatch", "axes count from 0, or back from -1",
           "a tile of shape %s has no axis %" PRId64, tl_shape_text(py_context(py), box.extent), axis);
  return (int)(axis < 0 ? axis + rank : axis);
}

bool tl_same_extents(Exprs a, Exprs b) {
  bool same = a.count == b.count;
  for (int i = 0; same && i < a.count; i++)
    same = a.items[i]->value.i == b.items[i]->value.i;
  return same;
}

Place tl_face_of(Context *cx, Place box, int axis) {
  box.extent = exprs_copy(cx, box.extent.items, box.extent.count);
  box.extent.items[axis] = ex_index(cx, 1);
  return box;
}

// ---- Reductions ----

static void reduce(Py *py, const PyCall *call, int64_t kind, const Value *options) {
  Builder *b = tl_builder(py);
  Context *cx = b->cx;
  tl_ignore_hints(py, call);
  const char *name = tl_call_name(py, call);
  Place from = tl_tile(py, call->arg[0], format(cx, "the source of %s", name));
  Place to = tl_tile(py, call->arg[1], format(cx, "the result of %s", name));
  int axis = tl_axis_of(py, options[0], -1, from);
  Place face = tl_face_of(cx, from, axis);
  if (!tl_same_extents(tl_long_extents(cx, face), tl_long_extents(cx, to)))
    REFUSE(py, "shape-mismatch", "the result has the source's shape without the reduced axis",
           "%s over axis %d of %s gives %s, but `%s` has shape %s", name, axis,
           tl_shape_text(cx, from.extent), tl_shape_text(cx, face.extent), to.tensor->buffer->name,
           tl_shape_text(cx, to.extent));
  ExprOp op = (ExprOp)(kind % ABSOLUTE);
  if (op >= E_BITAND && dtype_is_float(to.tensor->type))
    REFUSE(py, "type-error", "use an integer buffer", "%s does not work on %s", name,
           dtype_name(to.tensor->type));
  if (py_given(options[2]) && py_truth(py, options[2]))
    REFUSE(py, "unsupported", "reduce T.isnan of the elements as well",
           "tilec does not support `nan_propagate`");
  if ((from.tensor->buffer->scope == SCOPE_LOCAL) != (to.tensor->buffer->scope == SCOPE_LOCAL))
    REFUSE(py, "unsupported", "use fragments for both",
           "%s cannot mix a thread's own buffer with the block's", name);

  bool clear = options[1].kind == PY_ABSENT || py_truth(py, options[1]);
  Place source = tl_stage(b, call->span, from, true);
  Place result = tl_stage(b, call->span, to, !clear);
  Stmt *stmt = tl_emit(b, S_REDUCE, call->span);
  stmt->refs[0] = tl_ref(b, result);
  stmt->refs[1] = tl_ref(b, source);
  stmt->op = op;
  stmt->axis = axis;
  stmt->absolute = kind >= ABSOLUTE;
  stmt->clear = clear;
  tl_unstage(b, call->span, to, result);
}

static Value reduce_word(Py *py, PyCall *call) {
  reduce(py, call, call->def->tag, &call->arg[2]);
  return NONE;
}

int64_t tl_reduction_named(Py *py, Value name) {
  const char *kind = py_to_string(py, name);
  const NativeDef *word = py_find_def(PY_TABLES(tl_reduce_words), format(py_context(py), "reduce_%s", kind));
  if (!word)
    REFUSE(py, "value-error", "use sum, max, min, abssum, absmax, bitand, bitor or bitxor",
           "there is no reduction called \"%s\"", kind);
  return word->tag;
}

static Value reduce_by_name(Py *py, PyCall *call) {
  reduce(py, call, tl_reduction_named(py, call->arg[2]), &call->arg[3]);
  return NONE;
}

static Value test_elements(Py *py, PyCall *call) {
  Builder *b = tl_builder(py);
  Context *cx = b->cx;
  ExprOp op = (ExprOp)call->def->tag;
  Place box = tl_wrapped(b, tl_box(py, call->arg[0], "what is tested"));
  Place verdict = {.tensor =
                       tl_tensor(cx, tl_allocate(b, call->def->name, DT_BOOL, SCOPE_LOCAL, (Exprs){0}))};
  tl_store(b, call->span, verdict, ex_bool(cx, op == E_AND));
  Frame *outside = b->frame;
  Exprs at = tl_open_nest(b, call->span, tl_long_extents(cx, box), NULL);
  Expr *element = ex_cast(cx, DT_BOOL, tl_load(b, tl_element_at(cx, box, at)));
  tl_store(b, call->span, verdict, ex_binary(cx, op, tl_load(b, verdict), element));
  tl_close_to(b, outside);
  return tl_value(py, tl_load(b, verdict));
}

#define REDUCE "buffer, out, dim=-1, clear=True, *, nan_propagate=False, **hints"
#define SCAN "src, dst=, dim=0, reverse=False, **hints"

const NativeDef tl_reduce_words[] = {
    {"reduce_sum", REDUCE, reduce_word, E_ADD,
     "Sums along an axis; without `clear`, adds the sums to `out`."},
    {"reduce_max", REDUCE, reduce_word, E_MAX, "The greatest along an axis."},
    {"reduce_min", REDUCE, reduce_word, E_MIN, "The least along an axis."},
    {"reduce_abssum", REDUCE, reduce_word, E_ADD + ABSOLUTE, "The sum of magnitudes."},
    {"reduce_absmax", REDUCE, reduce_word, E_MAX + ABSOLUTE, "The greatest magnitude."},
    {"reduce_bitand", REDUCE, reduce_word, E_BITAND, "The bits that all have."},
    {"reduce_bitor", REDUCE, reduce_word, E_BITOR, "The bits that any has."},
    {"reduce_bitxor", REDUCE, reduce_word, E_BITXOR, "The bits that an odd number have."},
    {"reduce", "buffer, out, reduce_type, dim, clear, *, nan_propagate=False, **hints", reduce_by_name, 0,
     "The reduction that `reduce_type` names, such as \"sum\"."},
    {"any_of", "buffer", test_elements, E_OR, "Whether any element is true."},
    {"all_of", "buffer", test_elements, E_AND, "Whether every element is true."},
    {"cumsum", SCAN, tl_scan, E_ADD, "Running sums along an axis."},
    {"cummax", SCAN, tl_scan, E_MAX, "Running maxima along an axis."},
    {0},
};
