// Arithmetic on 8- and 16-bit integers that may overflow, where the next operation could tell.
//
// In TileLang's IR it wraps. TileLang's CUDA wraps it only where that is vectorised, and elsewhere keeps the
// extra bits, as C does. tilec wraps, and warns where the two may differ. Real kernels count on C's rule
// to pack bits, so a left shift that is widened at once gets it.
#include "dsl/tilelang/tilelang.h"

enum { DEPTH_LIMIT = 8 };

static bool is_narrow(DType type) {
  return !dtype_is_float(type) && type != DT_BOOL && dtype_bytes(type) < 4;
}

// What C makes of `e`, in an int32. A product of 16 bits could overflow that too.
static Expr *promoted(Context *cx, Expr *e, int depth) {
  bool carries = e->op == E_ADD || e->op == E_SUB || e->op == E_SHL || (e->op == E_MUL && e->type != DT_U16);
  bool passes = e->op == E_BITAND || e->op == E_BITOR || e->op == E_BITXOR;
  if (depth < DEPTH_LIMIT && (e->op == E_NEG || e->op == E_BITNOT))
    return ex_unary(cx, e->op, promoted(cx, e->args[0], depth + 1));
  if (depth < DEPTH_LIMIT && (carries || passes))
    return ex_binary(cx, e->op, promoted(cx, e->args[0], depth + 1), promoted(cx, e->args[1], depth + 1));
  return ex_cast(cx, DT_I32, e);
}

// NULL if `e` has no bits to lose.
static Expr *with_extra_bits(const Builder *b, Expr *e) {
  Expr *whole = b && is_narrow(e->type) ? promoted(b->cx, e, 0) : NULL;
  return whole && (whole->lo < dtype_min(e->type) || whole->hi > dtype_max(e->type)) ? whole : NULL;
}

static void warn_of_wrap(const Builder *b, const Expr *e) {
  WARN(b->cx, py_span(b->py), "narrow-overflow",
       "convert an operand to int32 to keep them, or give the result a name to wrap it",
       "tilec wraps this %s, where TileLang's own CUDA may keep its extra bits", dtype_name(e->type));
}

void tl_check_narrow(const Builder *b, ExprOp op, Expr *const operands[2]) {
  bool tells = op == E_SHR || (op >= E_DIV && op <= E_FLOORMOD) || (op >= E_EQ && op <= E_GE);
  for (int i = 0; tells && i < 2; i++)
    if (with_extra_bits(b, operands[i]))
      warn_of_wrap(b, operands[i]);
}

// A signed integer may be shifted to reach its sign, but not by its whole width.
static bool shifts_out(const Expr *e, int depth) {
  if (e->op == E_SHL)
    return !dtype_is_signed(e->type) || e->args[1]->lo >= (int64_t)8 * dtype_bytes(e->type);
  bool joins = e->op == E_BITOR || e->op == E_BITXOR || e->op == E_BITAND || e->op == E_ADD;
  return joins && depth < DEPTH_LIMIT &&
         (shifts_out(e->args[0], depth + 1) || shifts_out(e->args[1], depth + 1));
}

Expr *tl_widened(Py *py, Expr *e, DType type) {
  const Builder *b = session_of(py)->builder;
  Expr *whole =
      dtype_is_float(type) || dtype_bytes(type) > dtype_bytes(e->type) ? with_extra_bits(b, e) : NULL;
  bool keeps = whole && shifts_out(e, 0);
  if (keeps)
    REMARK(b->cx, py_span(py), "narrow-overflow", "this shifted %s keeps its extra bits as it becomes %s",
           dtype_name(e->type), dtype_name(type));
  else if (whole)
    warn_of_wrap(b, e);
  return ex_cast(py_context(py), type, keeps ? whole : e);
}
