// Tile operations that move elements: copies, fills and rearrangements.
#include "dsl/tilelang/tilelang.h"

#include <inttypes.h>

static bool is_long(const Expr *extent) { return !expr_is_int(extent, 1); }
static Scope scope_of(Place place) { return place.tensor->buffer->scope; }
static const char *name_of(Place place) { return place.tensor->buffer->name; }

// ---- Boxes ----

Exprs tl_long_extents(Context *cx, Place box) {
  Exprs extents = {0};
  for (int axis = 0; axis < box.extent.count; axis++)
    if (is_long(box.extent.items[axis]))
      PUSH(cx, extents, box.extent.items[axis]);
  return extents;
}

Place tl_element_at(Context *cx, Place box, Exprs at) {
  Place element = {.tensor = box.tensor};
  for (int axis = 0, next = 0; axis < box.index.count; axis++) {
    Expr *start = box.index.items[axis];
    PUSH(cx, element.index, is_long(box.extent.items[axis]) ? ex_add(cx, start, at.items[next++]) : start);
  }
  return element;
}

Ref tl_ref(Builder *b, Place box) {
  b->zeroing = NULL;
  return (Ref){box.tensor->buffer, box.index, box.extent};
}

Exprs tl_open_sweep(Builder *b, Span span, Exprs extents, bool per_thread) {
  if (per_thread || b->frame->in_parallel)
    return tl_open_nest(b, span, extents, NULL);
  return tl_open_parallel(b, span, extents.count ? extents : EXPRS(b->cx, ex_index(b->cx, 1)), NULL);
}

// ---- Pairing two boxes ----

static _Noreturn void fail_mismatch(Builder *b, const char *name, Place to, Place from) {
  REFUSE(b->py, "shape-mismatch", "apart from axes of size 1, the two must have the same shape",
         "%s pairs %s of `%s` with %s of `%s`", name, tl_shape_text(b->cx, from.extent), name_of(from),
         tl_shape_text(b->cx, to.extent), name_of(to));
}

// An element stands for the box of the other's shape that starts there, along its last axes.
static Place box_at(Builder *b, const char *name, Place element, Place other) {
  int rank = element.index.count;
  Exprs extents = other.extent.count <= rank ? other.extent : tl_long_extents(b->cx, other);
  if (extents.count > rank)
    REFUSE(b->py, "shape-mismatch", "slice both sides",
           "%s cannot find a tile of shape %s in `%s`, whose shape is %s", name,
           tl_shape_text(b->cx, other.extent), name_of(element), tl_shape_text(b->cx, element.tensor->shape));
  element.extent = (Exprs){0};
  for (int axis = extents.count - rank; axis < extents.count; axis++)
    PUSH(b->cx, element.extent, axis < 0 ? ex_index(b->cx, 1) : extents.items[axis]);
  return element;
}

static int next_long_axis(Place box, int axis) {
  while (axis < box.extent.count && !is_long(box.extent.items[axis]))
    axis++;
  return axis;
}

static bool reaches_end(Builder *b, Place box, int axis) {
  Expr *end = ex_add(b->cx, box.index.items[axis], box.extent.items[axis]);
  return tl_expand(b, ex_sub(b->cx, end, box.tensor->shape.items[axis]))->lo >= 0;
}

// Nearer the threads is higher.
static int level_of(Place place) {
  return scope_of(place) == SCOPE_LOCAL ? SCOPE_FRAGMENT : (int)scope_of(place);
}

// Only the extents that the kernel works out: a constant one is the author's word.
static Exprs cut_to_one(Context *cx, Exprs extents) {
  Exprs cut = {0};
  for (int axis = 0; axis < extents.count; axis++)
    PUSH(cx, cut, expr_is_const(extents.items[axis]) ? extents.items[axis] : ex_index(cx, 1));
  return cut;
}

// As in TileLang, the side nearer the threads sets the extents. Unlike there, nothing is written past a
// slice.
Pairing tl_pair(Builder *b, const char *name, Place to, Place from) {
  Context *cx = b->cx;
  to = to.extent.count ? to : box_at(b, name, to, from);
  from = from.extent.count ? from : box_at(b, name, from, to);
  to = tl_wrapped(b, to);
  from = tl_wrapped(b, from);
  if (level_of(to) > level_of(from) && !tl_long_extents(cx, to).count)
    from.extent = cut_to_one(cx, from.extent);
  if (tl_long_extents(cx, to).count != tl_long_extents(cx, from).count)
    fail_mismatch(b, name, to, from);
  Pairing pairing = {to, from, {0}};
  pairing.to.extent = exprs_copy(cx, to.extent.items, to.extent.count);
  pairing.from.extent = exprs_copy(cx, from.extent.items, from.extent.count);
  bool source_leads = level_of(from) >= level_of(to);
  Place leader = source_leads ? from : to;
  Place follower = source_leads ? to : from;

  for (int i = next_long_axis(leader, 0), j = next_long_axis(follower, 0); i < leader.extent.count;
       i = next_long_axis(leader, i + 1), j = next_long_axis(follower, j + 1)) {
    Expr *extent = leader.extent.items[i];
    Expr *other = follower.extent.items[j];
    Expr *excess = tl_expand(b, ex_sub(cx, extent, other));
    bool overruns = excess->hi > 0 && !reaches_end(b, follower, j);
    if (expr_is_const(excess) && excess->value.i &&
        (overruns || (to.whole && from.whole) || (excess->value.i < 0 && !source_leads)))
      fail_mismatch(b, name, to, from);

    Expr *limit = overruns && source_leads ? other : NULL;
    if (!expr_is_const(extent) && scope_of(leader) != SCOPE_GLOBAL) {
      limit = limit ? tl_binary(b->py, E_MIN, tl_value(b->py, limit), tl_value(b->py, extent)) : extent;
      extent = leader.tensor->shape.items[i];
      extent = is_long(extent) ? extent : ex_index(cx, 2); // the axis must stay a long one
    }
    PUSH(cx, pairing.limits, limit);
    pairing.to.extent.items[source_leads ? j : i] = extent;
    pairing.from.extent.items[source_leads ? i : j] = extent;
  }
  return pairing;
}

Exprs tl_open_pairing(Builder *b, Span span, const Pairing *pairing) {
  Context *cx = b->cx;
  bool per_thread = scope_of(pairing->to) == SCOPE_LOCAL || scope_of(pairing->from) == SCOPE_LOCAL;
  Exprs at = tl_open_sweep(b, span, tl_long_extents(cx, pairing->to), per_thread);
  bool guarded = scope_of(pairing->to) == SCOPE_GLOBAL;
  Expr *wanted = guarded ? ex_bool(cx, true) : tl_inside(b, tl_element_at(cx, pairing->to, at));
  for (int i = 0; i < pairing->limits.count; i++)
    if (pairing->limits.items[i])
      wanted = ex_and(cx, wanted, ex_lt(cx, at.items[i], pairing->limits.items[i]));
  tl_open_if(b, span, wanted);
  return at;
}

Expr *tl_load_or_zero(Builder *b, Place element) {
  Expr *value = tl_load(b, element);
  if (scope_of(element) == SCOPE_GLOBAL)
    return value;
  Expr *inside = tl_inside(b, element);
  return ex_select(b->cx, inside, value, ex_int(b->cx, value->type, 0));
}

// ---- Copies and fills ----

void tl_copy(Builder *b, Span span, Place to, Place from) {
  Context *cx = b->cx;
  if (!to.extent.count && !from.extent.count) {
    Expr *value = ex_cast(cx, to.tensor->type, tl_load(b, tl_wrapped(b, from)));
    tl_store(b, span, tl_wrapped(b, to), value);
    return;
  }
  Pairing pairing = tl_pair(b, "T.copy", to, from);
  if (tl_is_packed(to.tensor) && tl_copy_packed(b, span, &pairing))
    return;
  bool wraps = to.tensor->format >= FORMAT_INT4 && to.tensor->format != from.tensor->format;
  bool plain = !wraps && !to.tensor->is_view && !from.tensor->is_view &&
               !map_get(&b->launch.safe_values, from.tensor->buffer) && to.index.count && from.index.count;
  for (int i = 0; i < pairing.limits.count; i++)
    plain &= !pairing.limits.items[i];
  if (plain) {
    Stmt *copy = tl_emit(b, S_COPY, span);
    copy->refs[0] = tl_ref(b, pairing.to);
    copy->refs[1] = tl_ref(b, pairing.from);
    return;
  }
  Frame *outside = b->frame;
  Exprs at = tl_open_pairing(b, span, &pairing);
  Expr *value = ex_cast(cx, to.tensor->type, tl_load_or_zero(b, tl_element_at(cx, pairing.from, at)));
  tl_store(b, span, tl_element_at(cx, pairing.to, at), value);
  tl_close_to(b, outside);
}

void tl_fill(Builder *b, Span span, Place box, Expr *value) {
  box = tl_wrapped(b, box);
  if (!box.index.count) {
    tl_store(b, span, box, value);
    return;
  }
  if (expr_reads(value, box.tensor->buffer))
    value = tl_let(b, "filling", value);
  if (!box.tensor->is_view) {
    Stmt *fill = tl_emit(b, S_FILL, span);
    fill->refs[0] = tl_ref(b, box);
    fill->args = EXPRS(b->cx, tl_narrowed(b->cx, box.tensor->format, value));
    return;
  }
  Frame *outside = b->frame;
  Exprs at = tl_open_sweep(b, span, tl_long_extents(b->cx, box), scope_of(box) == SCOPE_LOCAL);
  tl_store(b, span, tl_element_at(b->cx, box, at), value);
  tl_close_to(b, outside);
}

static Value copy(Py *py, PyCall *call) {
  tl_ignore_hints(py, call);
  Place from = tl_place(py, call->arg[0], "the source");
  Place to = tl_place(py, call->arg[1], "the destination");
  Builder *b = tl_builder(py);
  if (tl_is_scalar(call->arg[0]) && !to.extent.count) // it has been read already, perhaps long ago
    tl_store(b, call->span, tl_wrapped(b, to), tl_convert(py, call->arg[0], to.tensor->type));
  else
    tl_copy(b, call->span, to, from);
  return NONE;
}

static Value fill(Py *py, PyCall *call) {
  tl_ignore_hints(py, call);
  Place box = tl_box(py, call->arg[0], "what is filled");
  box.tensor->finalized = false;
  tl_fill(tl_builder(py), call->span, box,
          tl_convert(py, call->def->tag ? call->arg[1] : py_int(0), box.tensor->type));
  return NONE;
}

// ---- Rearrangements ----

static Value transpose(Py *py, PyCall *call) {
  tl_ignore_hints(py, call);
  Builder *b = tl_builder(py);
  Context *cx = b->cx;
  Place from = tl_wrapped(b, tl_box(py, call->arg[0], "the source"));
  Place to = tl_wrapped(b, tl_box(py, call->arg[1], "the destination"));
  int rank = from.extent.count;
  bool agree = rank >= 2 && to.extent.count == rank;
  for (int axis = 0; agree && axis < rank; axis++)
    agree = to.extent.items[axis] == from.extent.items[axis < rank - 2 ? axis : 2 * rank - 3 - axis];
  if (!agree)
    REFUSE(py, "shape-mismatch", "the last two axes change places", "%s is not the transpose of %s",
           tl_shape_text(cx, to.extent), tl_shape_text(cx, from.extent));
  if (to.tensor->buffer == from.tensor->buffer)
    REFUSE(py, "unsupported", "transpose into another buffer", "T.transpose cannot work in place");

  Frame *outside = b->frame;
  Exprs at =
      tl_open_sweep(b, call->span, to.extent, scope_of(to) == SCOPE_LOCAL || scope_of(from) == SCOPE_LOCAL);
  for (int axis = 0; axis < rank; axis++) {
    to.index.items[axis] = ex_add(cx, to.index.items[axis], at.items[axis]);
    from.index.items[axis] =
        ex_add(cx, from.index.items[axis], at.items[axis < rank - 2 ? axis : 2 * rank - 3 - axis]);
  }
  tl_store(b, call->span, to, ex_cast(cx, to.tensor->type, tl_load(b, from)));
  tl_close_to(b, outside);
  return NONE;
}

static int64_t positive_constant(Py *py, Value value, const char *what) {
  int64_t constant = tl_constant(py, value, what);
  if (constant < 1 || constant > INT16_MAX)
    REFUSE(py, "value-error", "check the convolution's sizes", "%s cannot be %" PRId64, what, constant);
  return constant;
}

// Row r of the unfolded matrix is output pixel r; column c is channel c % C of the kernel's tap c / C.
static Value im2col(Py *py, PyCall *call) {
  tl_ignore_hints(py, call);
  Builder *b = tl_builder(py);
  Context *cx = b->cx;
  Tensor *image = tl_as_tensor(py, call->arg[0], "the image");
  Place tile = tl_wrapped(b, tl_box(py, call->arg[1], "the destination"));
  Exprs extents = tl_long_extents(cx, tile);
  if (image->shape.count != 4 || extents.count != 2 || image->buffer->scope != SCOPE_GLOBAL)
    REFUSE(py, "shape-mismatch", "the image is a global tensor of shape (N, H, W, C)",
           "T.im2col cannot unfold %s into %s", tl_shape_text(cx, image->shape),
           tl_shape_text(cx, tile.extent));
  int64_t taps = positive_constant(py, call->arg[4], "the kernel's size");
  int64_t stride = positive_constant(py, call->arg[5], "the stride");
  int64_t dilation = positive_constant(py, call->arg[6], "the dilation");
  int64_t pad = tl_constant(py, call->arg[7], "the padding");
  pad = pad ? positive_constant(py, call->arg[7], "the padding") : 0;
  int64_t sizes[4];
  for (int axis = 1; axis < 4; axis++) {
    sizes[axis] = positive_constant(py, tl_value(py, image->shape.items[axis]), "the image's size");
    int64_t room = sizes[axis] + 2 * pad - dilation * (taps - 1) - 1;
    if (axis < 3)
      sizes[axis] = positive_constant(py, py_int(room < 0 ? 0 : room / stride + 1), "the output's size");
  }
  Expr *first_row = ex_mul(cx, tl_index(py, call->arg[2]), extents.items[0]);
  Expr *first_column = ex_mul(cx, tl_index(py, call->arg[3]), extents.items[1]);

  Frame *outside = b->frame;
  Exprs at = tl_open_sweep(b, call->span, extents, scope_of(tile) == SCOPE_LOCAL);
  Expr *pixel = ex_add(cx, first_row, at.items[0]);
  Expr *column = ex_add(cx, first_column, at.items[1]);
  Expr *tap = ex_div(cx, column, sizes[3]);
  Place source = {.tensor = image};
  PUSH(cx, source.index, ex_div(cx, pixel, sizes[1] * sizes[2]));
  for (int axis = 1; axis < 3; axis++) {
    Expr *output = ex_mod(cx, axis == 1 ? ex_div(cx, pixel, sizes[2]) : pixel, sizes[axis]);
    Expr *reach = ex_scale(cx, axis == 1 ? ex_div(cx, tap, taps) : ex_mod(cx, tap, taps), dilation);
    PUSH(cx, source.index, ex_offset(cx, ex_add(cx, ex_scale(cx, output, stride), reach), -pad));
  }
  PUSH(cx, source.index, ex_mod(cx, column, sizes[3]));
  Expr *value = ex_cast(cx, tile.tensor->type, tl_load(b, source));
  tl_store(b, call->span, tl_element_at(cx, tile, at), value);
  tl_close_to(b, outside);
  return NONE;
}

#define IM2COL "img, col, nhw_step, c_step, kernel, stride, dilation, pad, **hints"

const NativeDef tl_copy_words[] = {
    {"copy", "src, dst, **hints", copy, 0,
     "Copies a tile and converts it. An element stands for the tile that starts there."},
    {"async_copy", "src, dst, **hints", copy, 0,
     "The same as `T.copy`; `T.Pipelined` makes copies asynchronous."},
    {"fill", "buffer, value, **hints", fill, true, "Sets every element of a buffer or a slice."},
    {"clear", "buffer, **hints", fill, false, "Fills with 0."},
    {"transpose", "src, dst, **hints", transpose, 0, "Copies with the last two axes exchanged."},
    {"im2col", IM2COL, im2col, 0,
     "Copies a tile of the matrix that a convolution unfolds an NHWC image into."},
    {"c2d_im2col", IM2COL, im2col, 0, "The same as `T.im2col`."},
    {0},
};
