// Run-time scalars as Python values.
//
// An expression that loads has a value only where it was made. Most are used at once. One that is kept, in a
// list for example, gets a let at that place as soon as it turns out that something has happened since.
#include "dsl/tilelang/tilelang.h"

#include <string.h>

static const NativeType operand_type;
static const NativeType constant_type; // the same, but Python's control flow can act on it

Operand *tl_operand(Value value) {
  Operand *operand = py_data(value, &operand_type);
  return operand ? operand : py_data(value, &constant_type);
}

bool tl_is_scalar(Value value) {
  return py_is_number(py_plain(value)) || tl_operand(value) || py_data(value, &tl_variable_type);
}

Value tl_value(Py *py, Expr *e) {
  Operand *operand = NEW(py_context(py), Operand);
  operand->expr = e;
  Builder *b = session_of(py)->builder;
  if (b) {
    operand->frame = b->frame;
    operand->after = b->frame->block->count ? LAST(*b->frame->block) : NULL;
    operand->clock = b->clock;
  }
  return py_native(py, expr_is_const(e) ? &constant_type : &operand_type, operand);
}

Value tl_element_value(Py *py, Place element) {
  Builder *b = tl_builder(py);
  Value value = tl_value(py, tl_load(b, tl_wrapped(b, element)));
  tl_operand(value)->origin = element;
  return value;
}

Value tl_size_value(Py *py, Expr *size) {
  return expr_is_const(size) ? py_int(size->value.i) : tl_value(py, size);
}

// ---- From Python to the IR ----

static _Noreturn void fail_out_of_scope(Py *py, const char *name) {
  REFUSE(py, "out-of-scope", "keep it in a T.alloc_var made before that block",
         "this value depends on `%s`, and was computed in a block that has ended", name);
}

static void check_in_scope(Expr *e, void *data) {
  Builder *b = data;
  const Frame *owner = e->op == E_VAR ? map_get(&b->owners, e->var) : NULL;
  if (owner && owner->closed)
    fail_out_of_scope(b->py, e->var->name);
  if (e->op == E_LOAD)
    fail_out_of_scope(b->py, e->buffer->name);
}

static void fix_value(Builder *b, Operand *operand) {
  Expr *e = operand->expr;
  const char *name = operand->name     ? operand->name
                     : e->op == E_LOAD ? format(b->cx, "%s_value", e->buffer->name)
                                       : "value";
  Block made = {0};
  operand->expr = add_let(b->cx, &made, py_statement_span(b->py), name, e);
  tl_insert_after(b, operand->frame->block, operand->after, made.items[0]);
  map_put(b->cx, &b->owners, operand->expr->var, operand->frame);
}

static Expr *operand_expr(Py *py, Operand *operand) {
  Builder *b = session_of(py)->builder;
  if (b && operand->frame && operand->frame->closed)
    expr_visit(operand->expr, check_in_scope, b);
  else if (b && operand->frame && operand->expr->loads && operand->clock != b->clock)
    fix_value(b, operand);
  return operand->expr;
}

Expr *tl_as_of(Py *py, const Operand *made, Expr *e) {
  Operand operand = {e, .name = "position", .frame = made->frame, .after = made->after, .clock = made->clock};
  return e->loads ? operand_expr(py, &operand) : e;
}

Expr *tl_expr(Py *py, Value value) {
  Context *cx = py_context(py);
  value = py_plain(py_known(py, value));
  switch (value.kind) {
  case PY_BOOL: return ex_bool(cx, value.integer);
  case PY_INT: return ex_index(cx, value.integer);
  case PY_BIGINT: return ex_const(cx, DT_U64, (Scalar){.i = (int64_t)py_to_bits(py, value)});
  case PY_FLOAT: return ex_float(cx, DT_F32, value.real);
  default: break;
  }
  if (tl_operand(value))
    return operand_expr(py, tl_operand(value));
  if (py_data(value, &tl_variable_type))
    return tl_expr(py, tl_element_value(py, tl_place(py, value, "")));
  refuse_if_unsupported(py, value);
  REFUSE(py, "type-error",
         tl_is_place(value) ? "index one element, inside a T.Parallel loop" : "give a number",
         "a scalar is needed here, not %s", py_type_name(value));
}

Expr *tl_convert(Py *py, Value value, DType type) {
  if (py_is_number(value) && (value.kind == PY_FLOAT || dtype_is_float(type)))
    return ex_float(py_context(py), type, py_to_float(py, value));
  return tl_widened(py, tl_expr(py, value), type);
}

Expr *tl_index(Py *py, Value value) {
  Expr *e = tl_expr(py, value);
  if (dtype_is_float(e->type))
    REFUSE(py, "type-error", "divide with //, or convert with T.cast",
           "an index or a size must be an integer, not %s", dtype_name(e->type));
  bool narrow = e->type != DT_U64 && e->lo >= INT32_MIN && e->hi <= INT32_MAX &&
                (e->type != DT_I64 || expr_is_const(e));
  return ex_cast(py_context(py), e->type == DT_I32 || narrow ? DT_I32 : DT_I64, e);
}

Expr *tl_condition(Py *py, Value value) {
  Context *cx = py_context(py);
  bool computed = tl_operand(value) || tl_is_place(value);
  return computed ? ex_cast(cx, DT_BOOL, tl_expr(py, value)) : ex_bool(cx, py_truth(py, value));
}

static _Noreturn void fail_not_constant(Py *py, const char *what) {
  session_of(py)->wanted_constant = true;
  REFUSE(py, "not-constant", "compute it from numbers and compile-time arguments",
         "%s must be known at compile time", what);
}

int64_t tl_constant(Py *py, Value value, const char *what) {
  Builder *b = session_of(py)->builder;
  Expr *e = tl_index(py, value);
  e = b ? tl_expand(b, e) : e;
  if (!expr_is_const(e))
    fail_not_constant(py, what);
  return e->value.i;
}

// ---- Behaviour ----

static Value python_number(Py *py, Value self, const char *what) {
  Expr *e = tl_expr(py, self);
  if (!expr_is_const(e))
    fail_not_constant(py, what);
  return dtype_is_float(e->type) ? py_float(e->value.f)
         : e->type == DT_U64     ? py_uint(py, (uint64_t)e->value.i)
                                 : py_int(e->value.i);
}

static bool operand_truth(Py *py, Value self) {
  return py_truth(py, python_number(py, self, "this condition"));
}
static Value operand_number(Py *py, PyCall *call) { return python_number(py, call->self, "the value"); }
static Value operand_dtype(Py *py, PyCall *call) { return tl_dtype_value(py, tl_expr(py, call->self)->type); }

static Value operand_astype(Py *py, PyCall *call) {
  return tl_value(py, tl_cast(py, call->self, call->arg[0]));
}

static uint32_t operand_hash(Py *py, Value self) { return py_hash(py, python_number(py, self, "a key")); }

static bool operand_equal(Py *py, Value self, Value other) {
  if (!tl_is_scalar(other))
    return false;
  return operand_truth(py, tl_value(py, tl_binary(py, E_EQ, self, other)));
}

// `with T.Kernel(n) as (bx,)` unpacks one index.
static Value operand_iter(Py *py, Value self) { return py_tuple(py, &self, 1); }

static const char *operand_repr(Py *py, Value self) {
  Context *cx = py_context(py);
  const Expr *e = tl_operand(self)->expr;
  if (expr_is_const(e))
    return format(cx, "T.%s(%s)", dtype_name(e->type), py_repr(py, python_number(py, self, "")));
  if (e->op != E_VAR)
    return format(cx, "<run-time %s>", dtype_name(e->type));
  const char *name = py_repr(py, py_str(py, e->var->name));
  return e->type == DT_I32 ? format(cx, "T.dynamic(%s)", name)
                           : format(cx, "T.dynamic(%s, T.%s)", name, dtype_name(e->type));
}

// A variable is also a buffer of one element.
static bool is_sole_element(Py *py, Value self, Value index) {
  return tl_is_place(self) && !tl_place(py, self, "").tensor->shape.count && index.kind == PY_INT &&
         !index.integer;
}

static Value operand_getitem(Py *py, Value self, Value index) {
  return is_sole_element(py, self, index) ? tl_element_value(py, tl_place(py, self, "")) : ABSENT;
}

static bool operand_setitem(Py *py, Value self, Value index, Value value) {
  if (!is_sole_element(py, self, index))
    return false;
  Place place = tl_place(py, self, "");
  tl_store(tl_builder(py), py_statement_span(py), place, tl_convert(py, value, place.tensor->type));
  return true;
}

static const NativeDef operand_members[] = {
    {"dtype", NULL, operand_dtype, 0, NULL},
    {"value", NULL, operand_number, 0, NULL},
    {"astype", "dtype", operand_astype, 0, NULL},
    {0},
};

#define SCALAR_HOOKS                                                                                         \
  .members = PY_TABLES(operand_members), .getitem = operand_getitem, .setitem = operand_setitem,             \
  .unary = tl_unary_hook, .binary = tl_binary_hook, .builtin = tl_builtin_hook, .truth = operand_truth,      \
  .iter = operand_iter, .equal = operand_equal, .hash = operand_hash

static const NativeType operand_type = {"a run-time scalar", .runtime = true, SCALAR_HOOKS,
                                        .repr = operand_repr};
static const NativeType constant_type = {"a typed constant", SCALAR_HOOKS, .repr = operand_repr};
const NativeType tl_variable_type = {"a variable", .runtime = true, SCALAR_HOOKS};
