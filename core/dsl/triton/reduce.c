// Reductions and scans, and the library functions that are made of them.
#include "dsl/triton/triton.h"

typedef struct {
  TtOpKind kind;
  Value inputs; // a tensor, or a tuple of them
  Value axis;   // None for all the elements
  Value combiner;
  bool keep_axis, reverse;
} Fold;

static void trace_combiner(Py *py, TtOp *op, Value combiner) {
  Builder *b = tr_builder(py);
  Frame *outer = b->frame;
  Path end = {.frame = tr_open(b, &op->regions[0], NULL), .span = op->span};
  int count = op->operands.count;
  Values arguments = {0};
  for (int i = 0; i < 2 * count; i++) {
    PUSH(b->cx, op->regions[0].args,
         tt_value_new(b->cx, tr_element_of(op->operands.items[i % count]->type), NULL));
    PUSH(b->cx, arguments, tr_value(py, LAST(op->regions[0].args)));
  }
  Value result = py_call_with(py, combiner, arguments.items, arguments.count);
  Values results = tr_spread(py, (Values){&result, 1, 1});
  bool fits = results.count == count;
  for (int i = 0; fits && i < count; i++) {
    PUSH(b->cx, end.passed, tr_tensor(py, results.items[i]));
    fits = tr_same_type(LAST(end.passed)->type, op->regions[0].args.items[i]->type);
  }
  if (!fits)
    REFUSE(py, "type-error", "convert what it returns with .to(...)",
           "the combining function must return one scalar for each input, in that input's type");
  tr_finish(b->cx, &end, op->kind == TT_SCAN ? TT_SCAN_RETURN : TT_REDUCE_RETURN);
  tr_close(b, outer);
}

static Value fold(Py *py, Fold f) {
  Context *cx = py_context(py);
  Values inputs = tr_spread(py, (Values){&f.inputs, 1, 1});
  if (!inputs.count)
    py_raise(py, "ValueError", "there is no tensor to combine");
  bool whole = !py_given(f.axis) && f.kind == TT_REDUCE;
  TtType shape = tr_tensor(py, inputs.items[0])->type;
  TtValues operands = {0};
  for (int i = 0; i < inputs.count; i++) {
    TtValue *input = tr_tensor(py, inputs.items[i]);
    if (!tt_same_shape(input->type, shape))
      REFUSE(py, "bad-shape", "use tl.broadcast", "tensors that are combined together need one shape");
    PUSH(cx, operands, whole ? tr_flatten(py, input) : input);
  }
  TtOp *op = tr_emit(py, f.kind, operands.items, operands.count);
  op->axis = whole ? 0 : tr_axis(py, py_given(f.axis) ? f.axis : py_int(0), shape.rank);
  op->flag = f.reverse;
  trace_combiner(py, op, f.combiner);

  Values results = {0};
  for (int i = 0; i < operands.count; i++) {
    TtType type = operands.items[i]->type;
    TtValue *result = tr_result(py, op, f.kind == TT_SCAN ? type : tr_without_axis(type, op->axis));
    while (f.keep_axis && result->type.rank < shape.rank)
      result = tr_expand(py, result, op->axis);
    PUSH(cx, results, tr_value(py, result));
  }
  return inputs.items == &f.inputs ? results.items[0] : py_tuple(py, results.items, results.count);
}

static Value reduce(Py *py, PyCall *call) {
  return fold(py, (Fold){TT_REDUCE, call->arg[0], call->arg[1], call->arg[2],
                         .keep_axis = tr_flag(py, call->arg[3])});
}

static Value scan(Py *py, PyCall *call) {
  return fold(
      py, (Fold){TT_SCAN, call->arg[0], call->arg[1], call->arg[2], .reverse = tr_flag(py, call->arg[3])});
}

// ---- With an operator ----

static Value apply_operator(Py *py, PyCall *call) {
  return tr_binary(py, (int)call->self.integer, call->arg[0], call->arg[1]);
}

static Value combiner_of(Py *py, int64_t op) {
  static const NativeDef def = {"combine", "a, b", apply_operator, 0, NULL};
  return py_builtin(py, &def, py_int(op));
}

static Value reduce_with(Py *py, int64_t op, Value input, Value axis, bool keep_axis) {
  return fold(py, (Fold){TT_REDUCE, input, axis, combiner_of(py, op), .keep_axis = keep_axis});
}

// Sums of narrow integers would overflow at once.
static Value summable(Py *py, Value input, Value dtype) {
  TtValue *value = tr_tensor(py, input);
  DType type = value->type.element;
  if (!dtype_is_float(type) && tr_bits(type) < 32)
    type = dtype_is_signed(type) ? DT_I32 : DT_U32;
  return tr_value(py, tr_cast(py, value, py_given(dtype) ? tr_type(py, dtype) : tt_scalar(type)));
}

static Value sum(Py *py, PyCall *call) {
  Value input = summable(py, call->arg[0], call->arg[3]);
  return reduce_with(py, AST_OP_ADD, input, call->arg[1], tr_flag(py, call->arg[2]));
}

static Value bitwise(Py *py, PyCall *call) {
  return reduce_with(py, call->def->tag, call->arg[0], call->arg[1], tr_flag(py, call->arg[2]));
}

// Narrow floats are rounded once, as in a sum, and not at each step.
static Value running(Py *py, PyCall *call) {
  Value input = summable(py, call->arg[0], call->arg[3]);
  DType type = tr_tensor(py, input)->type.element;
  input = tr_value(py, tr_convert(py, input, dtype_is_float(type) ? dtype_accumulator(type) : type));
  bool reverse = tr_flag(py, call->arg[2]);
  Value result =
      fold(py, (Fold){TT_SCAN, input, call->arg[1], combiner_of(py, call->def->tag), .reverse = reverse});
  return tr_value(py, tr_convert(py, result, type));
}

// ---- Extremes ----

static Value plain_extreme(Py *py, int64_t op, Value input, Value axis, bool keep_axis) {
  DType type = tr_tensor(py, input)->type.element;
  DType wide = tr_bits(type) >= 32 ? type : dtype_is_float(type) ? DT_F32 : DT_I32;
  return reduce_with(py, op, tr_value(py, tr_convert(py, input, wide)), axis, keep_axis);
}

// Of equal values, the one with the lower index wins.
static Value pick_better(Py *py, PyCall *call) {
  enum { VALUE, INDEX, OTHER_VALUE, OTHER_INDEX };
  const Value *arg = call->arg;
  Value equal = tr_binary(py, AST_OP_EQ, arg[VALUE], arg[OTHER_VALUE]);
  Value tie = tr_binary(py, AST_OP_BITAND, equal, tr_binary(py, AST_OP_LT, arg[INDEX], arg[OTHER_INDEX]));
  Value better =
      tr_binary(py, call->self.integer == OP_MAXIMUM ? AST_OP_GT : AST_OP_LT, arg[VALUE], arg[OTHER_VALUE]);
  better = tr_binary(py, AST_OP_BITOR, better, tie);
  Value value = tr_where(py, better, arg[VALUE], arg[OTHER_VALUE]);
  return py_pair(py, value, tr_where(py, better, arg[INDEX], arg[OTHER_INDEX]));
}

static Value indexed_extreme(Py *py, const PyCall *call, Value keep_axis) {
  static const NativeDef combiner = {"combine", "a, i, b, j", pick_better, 0, NULL};
  TtType type = tr_tensor(py, call->arg[0])->type;
  if (!py_given(call->arg[1]))
    REFUSE(py, "bad-shape", "name one; tl.ravel leaves only axis 0", "the index of an extreme needs an axis");
  Value index = tr_value(py, tr_positions(py, type, tr_axis(py, call->arg[1], type.rank)));
  bool keep = tr_flag(py, keep_axis);
  return fold(py, (Fold){TT_REDUCE, py_pair(py, call->arg[0], index), call->arg[1],
                         py_builtin(py, &combiner, py_int(call->def->tag)), .keep_axis = keep});
}

static Value extreme(Py *py, PyCall *call) {
  if (tr_flag(py, call->arg[2]))
    return indexed_extreme(py, call, call->arg[4]);
  return plain_extreme(py, call->def->tag, call->arg[0], call->arg[1], tr_flag(py, call->arg[4]));
}

static Value extreme_index(Py *py, PyCall *call) {
  return indexed_extreme(py, call, call->arg[3]).list->values.items[1];
}

static Value softmax(Py *py, PyCall *call) {
  Value axis = py_given(call->arg[1]) ? call->arg[1] : py_int(0);
  Value top = plain_extreme(py, OP_MAXIMUM, call->arg[0], axis, true);
  Value powers = tr_math(py, E_EXP, tr_binary(py, AST_OP_SUB, call->arg[0], top));
  return tr_binary(py, AST_OP_DIV, powers, reduce_with(py, AST_OP_ADD, powers, axis, true));
}

static Value histogram(Py *py, PyCall *call) {
  TtValue *input = tr_tensor(py, call->arg[0]);
  if (!tr_is_int(input->type) || input->type.rank != 1)
    REFUSE(py, "type-error", "use tl.ravel and .to(tl.int32)",
           "tl.histogram counts integers along one axis, not %s", tr_spell(py_context(py), input->type));
  TtType bins = tt_numbers(DT_I32, tr_shape(py, (Values){&call->arg[1], 1, 1}));
  TtValue *mask =
      py_given(call->arg[2]) ? tr_broadcast(py, tr_convert(py, call->arg[2], DT_BOOL), input->type) : NULL;
  return tr_value(py, COMPUTE(py, TT_HISTOGRAM, bins, input, mask));
}

#define EXTREME "input, axis=None, return_indices=False, return_indices_tie_break_left=True, keep_dims=False"
#define INDEX_OF "input, axis, tie_break_left=True, keep_dims=False"
#define RUNNING "input, axis=0, reverse=False, dtype="

const NativeDef tr_reduce_words[] = {
    {"reduce", "input, axis, combine_fn, keep_dims=False", reduce, 0,
     "Combines a tensor, or a tuple of them, along an axis with an associative jit function."},
    {"sum", "input, axis=None, keep_dims=False, dtype=", sum, 0,
     "The sum along an axis, or of all elements. Integers widen to 32 bits."},
    {"max", EXTREME, extreme, OP_MAXIMUM,
     "The largest element, widened to 32 bits; or that element and its index."},
    {"min", EXTREME, extreme, OP_MINIMUM, "The smallest element, likewise."},
    {"argmax", INDEX_OF, extreme_index, OP_MAXIMUM, "The index of the first largest element."},
    {"argmin", INDEX_OF, extreme_index, OP_MINIMUM, "The index of the first smallest element."},
    {"xor_sum", "input, axis=None, keep_dims=False", bitwise, AST_OP_BITXOR,
     "The exclusive or of the elements."},
    {"reduce_or", "input, axis, keep_dims=False", bitwise, AST_OP_BITOR, "The bitwise or of the elements."},
    {"softmax", "x, dim=0, keep_dims=, ieee_rounding=", softmax, 0,
     "Exponentials that sum to 1 along an axis."},
    {"associative_scan", "input, axis, combine_fn, reverse=False", scan, 0,
     "Like `tl.reduce`, but gives every prefix's result."},
    {"cumsum", RUNNING, running, AST_OP_ADD, "Running sums. Integers widen to 32 bits."},
    {"cumprod", RUNNING, running, AST_OP_MUL, "Running products."},
    {"histogram", "input, num_bins, mask=None", histogram, 0, "How often each integer from 0 occurs."},
    {0},
};
