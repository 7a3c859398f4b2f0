// Short vectors, such as float16x2, and the wide loads and stores that move them. The IR has no vectors: one
// is a list of scalars here.
#include "dsl/tilelang/tilelang.h"

enum { LANE_LIMIT = 32 };

static const NativeType vector_type;

Value tl_vector(Py *py, Values lanes) {
  return py_native(py, &vector_type, &py_tuple(py, lanes.items, lanes.count).list->values);
}
const Values *tl_lanes(Value value) { return py_data(value, &vector_type); }

// ---- Lanes ----

static int lane_count(Py *py, Value count) {
  int64_t lanes = tl_constant(py, count, "the number of lanes");
  if (lanes < 1 || lanes > LANE_LIMIT)
    REFUSE(py, "value-error", "use T.copy or a loop", "a vector has 1 to %d lanes", LANE_LIMIT);
  return (int)lanes;
}

// The elements of a slice along one axis.
static Values elements_of(Py *py, Value slice) {
  Context *cx = py_context(py);
  Place box = tl_wrapped(tl_builder(py), tl_box(py, slice, "a vector"));
  Exprs extents = tl_long_extents(cx, box);
  if (extents.count != 1)
    REFUSE(py, "unsupported", "use T.copy or T.fill", "only a slice along one axis can stand for a vector");
  Values elements = {0};
  for (int i = 0, count = lane_count(py, tl_value(py, extents.items[0])); i < count; i++)
    PUSH(cx, elements, tl_element_value(py, tl_element_at(cx, box, EXPRS(cx, ex_index(cx, i)))));
  return elements;
}

// Of a vector or a slice. A scalar has one.
static Values lanes_of(Py *py, Value value) {
  if (tl_lanes(value))
    return *tl_lanes(value);
  return py_data(value, &tl_region_type) ? elements_of(py, value) : py_tuple(py, &value, 1).list->values;
}

// A scalar stands for all the lanes.
static Value lane_of(Py *py, Values lanes, int lane, int count) {
  if (lanes.count != 1 && lanes.count != count)
    REFUSE(py, "shape-mismatch", "give vectors of one length", "a vector of %d lanes meets one of %d",
           lanes.count, count);
  return lanes.items[lanes.count == 1 ? 0 : lane];
}

typedef Value (*LaneFunction)(Py *py, int64_t tag, const Value *args);

static Value lanewise(Py *py, LaneFunction function, int64_t tag, const Value *operands, int arity) {
  Values all[3] = {{0}};
  int count = 0;
  for (int i = 0; i < arity; i++) {
    all[i] = lanes_of(py, operands[i]);
    count = all[i].count > count ? all[i].count : count;
  }
  Values results = {0};
  for (int lane = 0; lane < count; lane++) {
    Value args[3] = {ABSENT, ABSENT, ABSENT};
    for (int i = 0; i < arity; i++)
      args[i] = lane_of(py, all[i], lane, count);
    PUSH(py_context(py), results, function(py, tag, args));
  }
  return tl_vector(py, results);
}

// ---- Making and converting them ----

Value tl_make_vector(Py *py, Value element_type, int lanes, Values given) {
  given = given.count == 1 ? lanes_of(py, given.items[0]) : given;
  Values results = {0};
  for (int lane = 0; lane < lanes; lane++)
    PUSH(py_context(py), results, tl_value(py, tl_cast(py, lane_of(py, given, lane, lanes), element_type)));
  return tl_vector(py, results);
}

static Expr *unsigned_bits(Context *cx, Expr *e) {
  DType bits = dtype_bits(e->type);
  return ex_bitcast(cx, dtype_is_signed(bits) ? (DType)(bits + DT_U8 - DT_I8) : bits, e);
}

// The same bytes as `count` values of `type`, the lowest bits first.
static Values regrouped(Py *py, Values lanes, DType type, int count) {
  Context *cx = py_context(py);
  int from = dtype_bytes(tl_expr(py, lanes.items[0])->type);
  int to = dtype_bytes(type);
  if (from * lanes.count != to * count)
    REFUSE(py, "type-error", "give a value of that size", "%d bytes cannot be read as %d", from * lanes.count,
           to * count);
  Values results = {0};
  for (int byte = 0; byte < to * count; byte += to) {
    Expr *bits = unsigned_bits(cx, ex_int(cx, dtype_bits(type), 0));
    for (int part = 0; part < to; part += from) {
      Expr *lane = unsigned_bits(cx, tl_expr(py, lanes.items[(byte + part) / from]));
      lane = ex_cast(cx, bits->type,
                     ex_binary(cx, E_SHR, lane, ex_int(cx, lane->type, INT64_C(8) * (byte % from))));
      bits =
          ex_binary(cx, E_BITOR, bits, ex_binary(cx, E_SHL, lane, ex_int(cx, bits->type, INT64_C(8) * part)));
    }
    PUSH(cx, results, tl_value(py, ex_bitcast(cx, type, bits)));
  }
  return results;
}

static Value vector_or_scalar(Py *py, Values lanes) {
  return lanes.count == 1 ? lanes.items[0] : tl_vector(py, lanes);
}

Value tl_convert_lanes(Py *py, Value value, Value dtype, bool keep_bits) {
  int lanes = tl_split_lanes(py, &dtype);
  if (!lanes && !tl_lanes(value))
    return ABSENT;
  Values given = lanes_of(py, value);
  if (keep_bits)
    return vector_or_scalar(py, regrouped(py, given, tl_dtype(py, dtype), lanes ? lanes : 1));
  return tl_make_vector(py, dtype, lanes ? lanes : given.count, (Values){&value, 1, 1});
}

static Value ramp(Py *py, PyCall *call) {
  Values lanes = {0};
  for (int lane = 0, count = lane_count(py, call->arg[call->def->tag ? 2 : 1]); lane < count; lane++) {
    Value step = call->def->tag ? tl_value(py, tl_binary(py, E_MUL, call->arg[1], py_int(lane))) : ABSENT;
    PUSH(py_context(py), lanes,
         tl_value(py, call->def->tag ? tl_binary(py, E_ADD, call->arg[0], step) : tl_expr(py, call->arg[0])));
  }
  return tl_vector(py, lanes);
}

// ---- Operations ----

static Value python_operator(Py *py, int64_t op, const Value *args) {
  return args[1].kind == PY_ABSENT ? py_unary(py, (AstOp)op, args[0])
                                   : py_binary(py, (AstOp)op, args[0], args[1]);
}

static Value vector_unary(Py *py, AstOp op, Value self) {
  return lanewise(py, python_operator, op, &self, 1);
}

static Value vector_binary(Py *py, AstOp op, Value left, Value right) {
  return op < AST_OP_IS ? lanewise(py, python_operator, op, (Value[]){left, right}, 2) : ABSENT;
}

static bool vector_truth(Py *py, Value self) {
  (void)self;
  REFUSE(py, "type-error", "test one lane, from T.extract_lane", "a vector is not a condition");
}

static Value vector_dtype(Py *py, PyCall *call) {
  const Values *lanes = tl_lanes(call->self);
  return py_str(
      py, format(py_context(py), "%sx%d", dtype_name(tl_expr(py, lanes->items[0])->type), lanes->count));
}

static const NativeDef vector_members[] = {{"dtype", NULL, vector_dtype, 0, NULL}, {0}};

static const NativeType vector_type = {"a vector", .members = PY_TABLES(vector_members),
                                       .unary = vector_unary, .binary = vector_binary, .truth = vector_truth};

static Value ir_operator(Py *py, int64_t op, const Value *args) {
  Expr *operands[3] = {tl_as_float(py, args[0])};
  for (int i = 1; i < expr_op_operands((ExprOp)op); i++)
    operands[i] = tl_convert(py, args[i], operands[0]->type);
  return tl_value(py, ex_op(py_context(py), (ExprOp)op, operands));
}

static Value packed_operator(Py *py, PyCall *call) {
  return lanewise(py, ir_operator, call->def->tag, call->arg, expr_op_operands((ExprOp)call->def->tag));
}

static Value extract_lane(Py *py, PyCall *call) {
  Values lanes = lanes_of(py, call->arg[0]);
  int64_t lane = tl_constant(py, call->arg[1], "the lane");
  if (lane < 0 || lane >= lanes.count)
    py_raise(py, "IndexError", "the vector has %d lanes", lanes.count);
  return lanes.items[lane];
}

// ---- Subscripts ----

int tl_add_lanes(Py *py, Exprs *shape, Value *dtype) {
  int lanes = tl_split_lanes(py, dtype);
  if (!lanes)
    return 0;
  *shape = tl_shape(
      py, py_binary(py, AST_OP_ADD, tl_sizes_value(py, *shape), py_tuple(py, (Value[]){py_int(lanes)}, 1)));
  return lanes;
}

// Unlike a scalar index, a lane counts from the end whenever it turns out negative.
static Value from_either_end(Py *py, Value lane, const Tensor *tensor, int axis) {
  Context *cx = py_context(py);
  Expr *index = tl_index(py, lane);
  if (axis >= tensor->shape.count || index->lo >= 0)
    return lane;
  Expr *is_negative = ex_lt(cx, index, ex_int(cx, index->type, 0));
  Expr *wrapped = ex_add(cx, index, tensor->shape.items[axis]);
  return tl_value(py, ex_select(cx, is_negative, wrapped, ex_cast(cx, wrapped->type, index)));
}

Value tl_get_lanes(Py *py, Value tensor, Value index) {
  Context *cx = py_context(py);
  const Tensor *whole = py_data(tensor, &tl_tensor_type);
  Values items = py_is_sequence(index) ? py_items(py, index) : (Values){&index, 1, 1};
  const Values *last = items.count ? tl_lanes(LAST(items)) : NULL;
  if (!last && !whole->lanes)
    return ABSENT;
  Tensor *scalars = NEW(cx, Tensor);
  *scalars = *whole;
  scalars->lanes = 0;
  Values elements = {0};
  for (int lane = 0; lane < (last ? last->count : whole->lanes); lane++) {
    Values at = {0};
    for (int axis = 0; axis < items.count - (last != NULL); axis++)
      PUSH(cx, at, items.items[axis]);
    PUSH(cx, at, last ? from_either_end(py, last->items[lane], whole, at.count) : py_int(lane));
    PUSH(cx, elements,
         py_getitem(py, py_native(py, &tl_tensor_type, scalars), py_tuple(py, at.items, at.count)));
    if (!tl_operand(LAST(elements)))
      REFUSE(py, "unsupported", "view the buffer as scalars", "a slice cannot be made of vectors");
  }
  return tl_vector(py, elements);
}

bool tl_set_lanes(Py *py, Value tensor, Value index, Value value) {
  Value target = tl_get_lanes(py, tensor, index);
  if (target.kind == PY_ABSENT && !tl_lanes(value) && !py_data(value, &tl_region_type))
    return false;
  Values elements = lanes_of(py, target.kind == PY_ABSENT ? py_getitem(py, tensor, index) : target);
  Values given = lanes_of(py, value);
  Builder *b = tl_builder(py);
  const Tensor *to = py_data(tensor, &tl_tensor_type);
  Exprs stored = {0};
  for (int lane = 0; lane < elements.count; lane++) {
    Expr *e = tl_convert(py, lane_of(py, given, lane, elements.count), to->type);
    PUSH(b->cx, stored, expr_reads(e, to->buffer) ? tl_let(b, "lane", e) : e);
  }
  for (int lane = 0; lane < elements.count; lane++)
    tl_store(b, py_statement_span(py), tl_following(py, elements.items[lane], "the destination", 0),
             stored.items[lane]);
  return true;
}

// ---- Wide loads and stores ----

void tl_open_run(Builder *b, Span span, Place places[2], int count) {
  Context *cx = b->cx;
  for (int i = 0; i < 2; i++)
    for (int axis = 0; axis < places[i].index.count; axis++)
      if (places[i].index.items[axis]->loads)
        places[i].index.items[axis] = tl_let(b, "position", places[i].index.items[axis]);
  Expr *step =
      tl_open_for(b, span, "v", ex_index(cx, 0), ex_index(cx, count), LOOP_VECTORIZED)->vars.items[0]->expr;
  for (int i = 0; i < 2; i++) {
    const Expr *row = places[i].index.count ? LAST(places[i].tensor->shape) : NULL;
    if (!row || (expr_is_const(row) && row->value.i % count && !places[i].tensor->buffer->strides.count))
      places[i] = tl_advanced(b->py, places[i], step); // it may go on in the next row
    else
      LAST(places[i].index) = ex_add(cx, LAST(places[i].index), step);
  }
}

// Zeros, and no read, where the predicate is false.
static void move(Py *py, Span span, Place to, Place from, int count, Value predicate) {
  Builder *b = tl_builder(py);
  Frame *outside = b->frame;
  Expr *wanted =
      py_given(predicate) ? tl_let(b, "wanted", tl_condition(py, predicate)) : ex_bool(b->cx, true);
  Place places[] = {to, from};
  tl_open_run(b, span, places, count);
  Expr *value = ex_bitcast(b->cx, to.tensor->type, tl_load(b, places[1]));
  tl_store(b, span, places[0], ex_select(b->cx, wanted, value, ex_int(b->cx, value->type, 0)));
  tl_close_to(b, outside);
}

// Registers for the elements that a call moves, whose tag is its size in bytes.
static Value registers_for(Py *py, const PyCall *call, Place memory) {
  Builder *b = tl_builder(py);
  DType type = memory.tensor->type;
  tl_refuse_nibbles(py, memory.tensor);
  if (call->def->tag < dtype_bytes(type) || type == DT_BOOL)
    REFUSE(py, "type-error", "view the buffer as another type", "%s cannot move elements of %s",
           tl_call_name(py, call), dtype_name(type));
  Exprs shape = EXPRS(b->cx, ex_index(b->cx, call->def->tag / dtype_bytes(type)));
  return py_native(py, &tl_tensor_type, tl_tensor(b->cx, tl_allocate(b, "moved", type, SCOPE_LOCAL, shape)));
}

static Value wide_load(Py *py, PyCall *call) {
  Place from = tl_following(py, call->arg[0], "the source", 0);
  Value registers = registers_for(py, call, from);
  int count = (int)call->def->tag / dtype_bytes(from.tensor->type);
  move(py, call->span, tl_following(py, registers, "", 0), from, count, call->arg[1]);
  Values elements = {0};
  for (int i = 0; i < count; i++)
    PUSH(py_context(py), elements, py_getitem(py, registers, py_int(i)));
  Values words = regrouped(py, elements, DT_U32, (int)call->def->tag / 4);
  for (int i = 0; i < words.count; i++)
    words.items[i] = tl_named(tl_builder(py), "word", words.items[i]);
  return vector_or_scalar(py, words);
}

static Value wide_store(Py *py, PyCall *call) {
  Builder *b = tl_builder(py);
  Place to = tl_following(py, call->arg[0], "the destination", 0);
  Value registers = registers_for(py, call, to);
  int count = (int)call->def->tag / dtype_bytes(to.tensor->type);
  Values elements = regrouped(py, lanes_of(py, call->arg[1]), to.tensor->type, count);
  Exprs stored = {0};
  for (int i = 0; i < count; i++)
    PUSH(b->cx, stored, tl_expr(py, elements.items[i]));
  for (int i = 0; i < count; i++)
    tl_store(b, call->span, tl_following(py, registers, "", i), stored.items[i]);
  Frame *outside = b->frame;
  if (py_given(call->arg[2]))
    tl_open_if(b, call->span, tl_condition(py, call->arg[2]));
  move(py, call->span, to, tl_following(py, registers, "", 0), count, ABSENT);
  tl_close_to(b, outside);
  return NONE;
}

static Value copy_async(Py *py, PyCall *call) {
  Place to = tl_following(py, call->arg[0], "the destination", 0);
  Place from = tl_following(py, call->arg[1], "the source", 0);
  if (dtype_bytes(to.tensor->type) != dtype_bytes(from.tensor->type))
    REFUSE(py, "type-error", "view one as the other's type", "%s copies between elements of one size",
           tl_call_name(py, call));
  if (!tl_kernel_builder(py)->launch.kernel->roles) // there, T.cp_async_barrier_noinc awaits it
    REMARK(py_context(py), call->span, "ignored-hint",
           "this copy completes at once: T.copy in a T.Pipelined loop is asynchronous");
  move(py, call->span, to, from, lane_count(py, call->arg[2]), call->arg[3]);
  return NONE;
}

#define LOAD(name, bytes, doc) {name, "src, pred=", wide_load, bytes, doc}
#define STORE(name, bytes, doc) {name, "dst, value, pred=", wide_store, bytes, doc}

const NativeDef tl_vector_words[] = {
    {"Ramp", "base, stride, lanes", ramp, true,
     "A vector of indices. As a last subscript, it gives a vector of elements."},
    {"Broadcast", "value, lanes", ramp, false,
     "A vector of one value. A type such as `T.float16x2` makes one of several."},
    {"extract_lane", "vector, lane", extract_lane, 0, "One lane of a vector."},
    {"add2", "x, y", packed_operator, E_ADD, "`x + y` in each lane."},
    {"sub2", "x, y", packed_operator, E_SUB, "`x - y` in each lane."},
    {"mul2", "x, y", packed_operator, E_MUL, "`x * y` in each lane."},
    {"fma2", "x, y, z", packed_operator, E_FMA, "`T.fma` in each lane."},
    {"min2", "x, y", packed_operator, E_MIN, "`T.min` in each lane."},
    {"max2", "x, y", packed_operator, E_MAX, "`T.max` in each lane."},
    {"abs2", "x", packed_operator, E_ABS, "`T.abs` in each lane."},
    LOAD("ldg32", 4, "The 32 bits from an element on, as a uint32; 0 unless `pred`."),
    LOAD("ldg64", 8, "Likewise, as a vector of two."),
    LOAD("ldg128", 16, "Likewise, of four."),
    LOAD("ldg256", 32, "Likewise, of eight."),
    LOAD("lds32", 4, "The same as `T.ldg32`."),
    LOAD("lds64", 8, "The same as `T.ldg64`."),
    LOAD("lds128", 16, "The same as `T.ldg128`."),
    STORE("stg32", 4, "Stores 32 bits from an element on, if `pred`."),
    STORE("stg64", 8, "Likewise, 64 bits."),
    STORE("stg128", 16, "Likewise, 128 bits."),
    STORE("stg256", 32, "Likewise, 256 bits."),
    STORE("sts32", 4, "The same as `T.stg32`."),
    STORE("sts64", 8, "The same as `T.stg64`."),
    STORE("sts128", 16, "The same as `T.stg128`."),
    {"ptx_cp_async", "dst_access_ptr, src_access_ptr, num_elems, predicate=", copy_async, 0,
     "Copies consecutive elements at once, or zeros unless `predicate`."},
    {0},
};
