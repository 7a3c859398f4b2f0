// Python's operators and built-in functions on run-time scalars, with TileLang's rules for mixed types.
#include "dsl/tilelang/tilelang.h"

#include <string.h>

enum { FLOAT16_MAX = 65504, UNROLLED_POWER_LIMIT = 8 };

static bool is_bitwise(ExprOp op) { return op >= E_BITAND && op <= E_SHR; }
static bool is_unsigned(DType type) { return !dtype_is_float(type) && !dtype_is_signed(type); }

// ---- Promotion ----

static DType common_type(DType a, DType b) {
  if (dtype_is_float(a) != dtype_is_float(b))
    return dtype_is_float(a) ? a : b;
  if (a == DT_BOOL || b == DT_BOOL)
    return a == DT_BOOL ? b : a;
  if (dtype_bytes(a) != dtype_bytes(b))
    return dtype_bytes(a) > dtype_bytes(b) ? a : b;
  if (a != b && dtype_is_minifloat(a))
    return DT_F32;
  return a == DT_F16 || is_unsigned(a) ? a : b;
}

// A Python int is an int32, except that as a mask or a shift it takes the other side's type.
static DType type_beside(ExprOp op, Value value, DType own, DType other) {
  if (value.kind != PY_INT)
    return own;
  if (other == DT_F16 && (value.integer > FLOAT16_MAX || value.integer < -FLOAT16_MAX))
    return DT_F32;
  bool fits =
      !dtype_is_float(other) && value.integer >= dtype_min(other) && value.integer <= dtype_max(other);
  return is_bitwise(op) && other != DT_BOOL && fits ? other : own;
}

void tl_promote(Py *py, ExprOp op, Value left, Value right, Expr *result[2]) {
  Value values[2] = {py_plain(left), py_plain(right)};
  DType a = tl_expr(py, left)->type;
  DType b = tl_expr(py, right)->type;
  DType type = common_type(type_beside(op, values[0], a, b), type_beside(op, values[1], b, a));
  if (type == DT_BOOL && ((op >= E_ADD && op <= E_FLOORMOD) || op == E_SHL || op == E_SHR))
    type = DT_I32;
  bool wraps_alike = op == E_ADD || op == E_SUB || op == E_MUL || is_bitwise(op);
  for (int i = 0; i < 2; i++) {
    if (values[i].kind == PY_INT && values[i].integer < 0 && is_unsigned(type) && !wraps_alike)
      REFUSE(py, "type-error", "convert the other operand to a signed type",
             "%s cannot hold a negative number", dtype_name(type));
    result[i] = tl_convert(py, values[i], type);
  }
}

Expr *tl_as_float(Py *py, Value value) {
  Expr *e = tl_expr(py, value);
  return dtype_is_float(e->type) ? e : ex_cast(py_context(py), DT_F32, e);
}

// ---- Operations ----

// In a kernel with a huge tensor, int32 arithmetic that could overflow is done in 64 bits.
static Expr *without_overflow(Context *cx, ExprOp op, Expr *a, Expr *b) {
  Expr *wide_a = ex_cast(cx, DT_I64, a);
  Expr *wide = ex_binary(cx, op, wide_a, ex_cast(cx, DT_I64, b));
  return wide->lo < INT32_MIN || wide->hi > INT32_MAX ? wide : ex_binary(cx, op, a, b);
}

Expr *tl_binary(Py *py, ExprOp op, Value left, Value right) {
  Context *cx = py_context(py);
  Expr *args[2];
  tl_promote(py, op, left, right, args);
  DType type = args[0]->type;
  bool floors = op == E_FLOORDIV || op == E_FLOORMOD;
  if (dtype_is_float(type) && (floors || is_bitwise(op)))
    REFUSE(py, "type-error",
           floors ? "use T.floor(a / b) or T.fmod(a, b)" : "T.reinterpret gives a float's bits",
           "this operator takes integers, not %s", dtype_name(type));
  if (op >= E_DIV && op <= E_FLOORMOD && expr_is_int(args[1], 0))
    py_raise(py, "ZeroDivisionError", "integer division by zero");
  const Builder *b = session_of(py)->builder;
  tl_check_narrow(b, op, args);
  if (b && b->wide && type == DT_I32 && (op == E_ADD || op == E_SUB || op == E_MUL))
    return without_overflow(cx, op, args[0], args[1]);
  return ex_binary(cx, op, args[0], args[1]);
}

Expr *tl_ceildiv(Context *cx, Expr *a, Expr *b) {
  if (b->lo < 0)
    return ex_unary(cx, E_NEG, ex_binary(cx, E_FLOORDIV, ex_unary(cx, E_NEG, a), b));
  Expr *slack = ex_binary(cx, E_SUB, b, ex_int(cx, b->type, 1));
  return ex_binary(cx, E_FLOORDIV, ex_binary(cx, E_ADD, a, slack), b);
}

Expr *tl_power(Py *py, Value base, Value exponent) {
  Context *cx = py_context(py);
  if (exponent.kind == PY_INT && exponent.integer >= 0 && exponent.integer <= UNROLLED_POWER_LIMIT) {
    Expr *product = ex_int(cx, tl_expr(py, base)->type, 1);
    for (int i = 0; i < exponent.integer; i++)
      product = i ? tl_binary(py, E_MUL, tl_value(py, product), base) : tl_expr(py, base);
    return product;
  }
  Expr *args[2];
  tl_promote(py, E_POW, base, exponent, args);
  if (!dtype_is_float(args[0]->type))
    REFUSE(py, "type-error", "convert the base to a float, or shift for a power of two",
           "an integer can be raised only to a constant power from 0 to %d", UNROLLED_POWER_LIMIT);
  return ex_binary(cx, E_POW, args[0], args[1]);
}

Expr *tl_rounded(Py *py, ExprOp op, Value value) {
  Expr *e = tl_expr(py, value);
  return dtype_is_float(e->type) ? ex_unary(py_context(py), op, e) : e;
}

// ---- Hooks ----

Value tl_unary_hook(Py *py, AstOp op, Value self) {
  Context *cx = py_context(py);
  Expr *e = tl_expr(py, self);
  if (op == AST_OP_NOT)
    return tl_value(py, ex_unary(cx, E_NOT, tl_condition(py, self)));
  if (op == AST_OP_INVERT)
    return dtype_is_float(e->type) ? ABSENT : tl_value(py, ex_unary(cx, E_BITNOT, e));
  e = e->type == DT_BOOL ? ex_cast(cx, DT_I32, e) : e;
  return tl_value(py, op == AST_OP_NEG ? ex_unary(cx, E_NEG, e) : e);
}

static Value membership(Py *py, bool wanted, Value item, Value container) {
  Context *cx = py_context(py);
  Values items = py_items(py, container);
  Expr *found = ex_bool(cx, false);
  for (int i = 0; i < items.count; i++)
    found = ex_binary(cx, E_OR, found, tl_binary(py, E_EQ, item, items.items[i]));
  return tl_value(py, wanted ? found : ex_unary(cx, E_NOT, found));
}

Value tl_binary_hook(Py *py, AstOp op, Value left, Value right) {
  static const ExprOp ops[AST_OP_IS] = {
      [AST_OP_ADD] = E_ADD,
      [AST_OP_SUB] = E_SUB,
      [AST_OP_MUL] = E_MUL,
      [AST_OP_DIV] = E_DIV,
      [AST_OP_FLOORDIV] = E_FLOORDIV,
      [AST_OP_MOD] = E_FLOORMOD,
      [AST_OP_LSHIFT] = E_SHL,
      [AST_OP_RSHIFT] = E_SHR,
      [AST_OP_BITAND] = E_BITAND,
      [AST_OP_BITOR] = E_BITOR,
      [AST_OP_BITXOR] = E_BITXOR,
      [AST_OP_EQ] = E_EQ,
      [AST_OP_NE] = E_NE,
      [AST_OP_LT] = E_LT,
      [AST_OP_LE] = E_LE,
      [AST_OP_GT] = E_GT,
      [AST_OP_GE] = E_GE,
  };
  if ((op == AST_OP_IN || op == AST_OP_NOT_IN) && !tl_is_scalar(right))
    return membership(py, op == AST_OP_IN, left, right);
  if (op >= AST_OP_IS || op == AST_OP_MATMUL || !tl_is_scalar(left) || !tl_is_scalar(right))
    return ABSENT;
  if (op == AST_OP_POW)
    return tl_value(py, tl_power(py, left, right));
  if (op == AST_OP_DIV && !dtype_is_float(tl_expr(py, left)->type) &&
      !dtype_is_float(tl_expr(py, right)->type))
    REFUSE(py, "type-error", "use // to round down, or convert one side to a float",
           "TileLang has no `/` between run-time integers");
  return tl_value(py, tl_binary(py, ops[op], left, right));
}

static Value fold(Py *py, ExprOp op, Values args) {
  bool logical = op == E_AND || op == E_OR;
  Value result = ABSENT;
  for (int i = 0; i < args.count; i++) {
    Value next = logical ? tl_value(py, tl_condition(py, args.items[i])) : args.items[i];
    result = i ? tl_value(py, tl_binary(py, op, result, next)) : next;
  }
  return result;
}

// int(), float() and bool() give Python's numbers where they can.
static Value converted(Py *py, const char *name, Value value, DType type) {
  Expr *e = tl_expr(py, value);
  if (expr_is_const(e)) {
    Value number = py_getattr(py, value, "value");
    return py_call_with(py, py_builtin_named(py, name), &number, 1);
  }
  bool same_kind = type != DT_BOOL && e->type != DT_BOOL && dtype_is_float(type) == dtype_is_float(e->type);
  return tl_value(py, same_kind ? e : ex_cast(py_context(py), type, e));
}

Value tl_builtin_hook(Py *py, const char *name, Values args) {
  static const struct {
    const char *name;
    ExprOp op;
  } folds[] = {{"min", E_MIN}, {"max", E_MAX}, {"any", E_OR}, {"all", E_AND}};
  for (int i = 0; i < COUNT_OF(folds); i++)
    if (!strcmp(name, folds[i].name))
      return fold(py, folds[i].op, args);
  if (!strcmp(name, "range"))
    return tl_range(py, args);

  Value first = args.items[0];
  if (args.count == 2 && !strcmp(name, "pow"))
    return tl_value(py, tl_power(py, first, args.items[1]));
  if (args.count == 2 && !strcmp(name, "divmod")) {
    Value quotient = tl_value(py, tl_binary(py, E_FLOORDIV, first, args.items[1]));
    return py_pair(py, quotient, tl_value(py, tl_binary(py, E_FLOORMOD, first, args.items[1])));
  }
  if (args.count != 1)
    return ABSENT;
  if (!strcmp(name, "index") && dtype_is_float(tl_expr(py, first)->type))
    REFUSE(py, "not-constant", "use TileLang's own function, such as T.exp for math.exp",
           "Python cannot compute with a float that only the kernel knows");
  if (!strcmp(name, "index"))
    return py_int(tl_constant(py, first, "this integer"));
  if (!strcmp(name, "abs"))
    return tl_value(py, ex_unary(py_context(py), E_ABS, tl_expr(py, first)));
  if (!strcmp(name, "round"))
    return converted(py, "int", tl_value(py, tl_rounded(py, E_RINT, first)), DT_I32);
  return converted(py, name, first,
                   !strcmp(name, "int")     ? DT_I32
                   : !strcmp(name, "float") ? DT_F32
                                            : DT_BOOL);
}
