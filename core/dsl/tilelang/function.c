// Traces one function into kernels, and the macros that it calls.
#include "dsl/tilelang/tilelang.h"

#include <string.h>

enum { TRACE_LIMIT = 16, NESTED_TRACE_STEPS = 2000 };

typedef struct {
  Builder b;
  PyFunction *function;
  const Value *values;
  bool with_body;
} Tracing;

// ---- Parameters ----

typedef struct {
  Builder *b;
  Params params;
  Map seen;
} Collection;

static void collect_size(Expr *e, void *data) {
  Collection *c = data;
  if (e->op != E_VAR || map_get(&c->seen, e->var) || map_get(&c->b->owners, e->var))
    return;
  map_put(c->b->cx, &c->seen, e->var, c);
  PUSH(c->b->cx, c->params, (Param){.scalar = e->var});
}

static void collect_in_expr(Expr *e, void *data) { expr_visit(e, collect_size, data); }

static void collect_in_stmt(Stmt *stmt, void *data) {
  Collection *c = data;
  for (int i = 0; i < stmt->vars.count; i++)
    map_put(c->b->cx, &c->seen, stmt->vars.items[i], c);
  stmt_visit_exprs(stmt, collect_in_expr, data);
}

static void collect_in_list(Collection *c, Expr *const *items, int count) {
  for (int i = 0; i < count; i++)
    collect_in_expr(items[i], c);
}

// The declared ones, then the outputs, then run-time sizes by first appearance.
static Params parameters(Builder *b) {
  Collection c = {.b = b};
  for (int i = 0; i < b->slots.count; i++) {
    const Slot *slot = b->slots.items[i];
    if (!slot->param.buffer && !slot->param.scalar)
      FAIL(b->cx, slot->span, "untyped-parameter",
           format(b->cx, "annotate it, as in `%s: T.Tensor((M, N), T.float16)`", slot->name),
           "the parameter `%s` never gets a type", slot->name);
    PUSH(b->cx, c.params, slot->param);
    if (slot->param.scalar)
      map_put(b->cx, &c.seen, slot->param.scalar, &c);
  }
  for (int i = 0; i < b->slots.count; i++) {
    const Buffer *buffer = b->slots.items[i]->param.buffer;
    if (buffer) {
      collect_in_list(&c, buffer->shape.items, buffer->shape.count);
      collect_in_list(&c, buffer->strides.items, buffer->strides.count);
    }
  }
  for (int i = 0; i < b->kernels.count; i++) {
    const Kernel *kernel = b->kernels.items[i];
    collect_in_list(&c, kernel->grid, kernel->grid_rank);
    for (int axis = -1; axis < kernel->grid_rank; axis++)
      map_put(b->cx, &c.seen, axis < 0 ? kernel->thread : kernel->block[axis], &c);
    block_visit(&kernel->body, collect_in_stmt, &c);
  }
  return c.params;
}

// ---- Tracing ----

static void note_returned(Builder *b, Span span, Value result) {
  Values items = py_is_sequence(result) ? py_items(b->py, result) : (Values){&result, py_given(result), 1};
  for (int i = 0; i < items.count; i++) {
    const Tensor *tensor = py_data(py_known(b->py, items.items[i]), &tl_tensor_type);
    if (!tensor || tensor->buffer->scope != SCOPE_GLOBAL)
      FAIL(b->cx, span, "type-error", "store results in a tensor made with T.empty",
           "a kernel can return only tensors from T.empty, but `%s` returns %s", b->name,
           py_type_name(items.items[i]));
    PUSH(b->cx, b->returned, tensor->buffer);
  }
}

static void run_function(void *data) {
  Tracing *t = data;
  Builder *b = &t->b;
  const Ast *def = t->function->def;
  AstParams params = def->function.params;
  Frame *frame = tl_open(b, FRAME_FUNCTION, &b->outside);
  const bool *run_time = b->probing ? tl_run_time_parameters(b->py, t->function) : NULL;
  Value *values = NEW_ARRAY(b->cx, Value, params.count);
  for (int i = 0; i < params.count; i++) {
    bool opens = run_time ? run_time[i] : t->values[i].kind == PY_ABSENT;
    values[i] = opens ? tl_open_slot(b, t->function, &params.items[i], t->values[i]) : t->values[i];
  }
  if (def->function.is_generator || def->function.is_async)
    FAIL(b->cx, def->span, "unsupported", "make it a plain function",
         "a kernel cannot be a generator or a coroutine");
  if (t->with_body)
    note_returned(b, def->span, py_run(b->py, t->function, values, &tl_tracer));
  tl_close(b, frame);
}

static Diagnostic *trace_once(Tracing *t, Build *build, PyKeywords recorded) {
  Session *session = build->session;
  t->b.py = session->py;
  t->b.cx = session->cx;
  t->b.build = build;
  t->b.name = t->function->name;
  t->b.recorded = recorded;
  void *outer = session->builder;
  if (outer) // a kernel that calls itself would take a long time over few steps
    py_charge(session->py, NESTED_TRACE_STEPS);
  int reported = session->cx->diagnostics.count;
  session->builder = &t->b;
  Diagnostic *error = py_attempt(session->py, run_function, t);
  session->builder = outer;
  if (!build->unknowns) // nobody asked for this kernel
    session->cx->diagnostics.count = reported;
  return error;
}

static Diagnostic *trace(Tracing *t, Build *build, PyKeywords recorded) {
  const Tracing fresh = *t;
  Lessons *lessons = NEW(build->session->cx, Lessons);
  Diagnostic *error = NULL;
  for (int attempt = 0; attempt == 0 || (lessons->learned && attempt < TRACE_LIMIT); attempt++) {
    *t = fresh;
    t->b.lessons = lessons;
    lessons->learned = false;
    error = trace_once(t, build, recorded);
  }
  return error;
}

// A function without T.Kernel is a program for one thread.
static void place_outside_statements(Builder *b, const Ast *def) {
  if (!b->outside.count)
    return;
  if (b->kernels.count)
    FAIL(b->cx, b->outside.items[0]->span, "outside-kernel", "move it inside `with T.Kernel(...)`",
         "this would run on the host, where tilec generates no code");
  tl_new_kernel(b, def->span, (Exprs){0}, 1)->body = b->outside;
  tl_privatize_fragments(b->cx, LAST(b->kernels));
}

void tl_trace(Build *build, PyFunction *function, const Value *values, PyKeywords recorded,
              const Settings *settings) {
  Tracing t = {.function = function, .values = values, .with_body = true};
  Builder *b = &t.b;
  b->py = build->session->py;
  if (settings) // some steer the trace; all are applied again after it, to overrule the function's own
    tl_apply_pass_configs(b, (Span){0}, settings->pass_configs);
  Diagnostic *error = trace(&t, build, recorded);
  if (error)
    diag_raise(b->cx, error);
  place_outside_statements(b, function->def);
  tl_share_outside(b);
  if (settings) {
    tl_apply_pass_configs(b, settings->span, settings->pass_configs);
    tl_apply_compile_flags(b, settings->span, settings->compile_flags);
  }
  Params params = parameters(b);
  name_params_apart(b->cx, params);
  for (int i = 0; i < params.count; i++)
    if (params.items[i].scalar)
      accept_run_time_argument(build, params.items[i].scalar->name);
  for (int i = 0; i < b->kernels.count; i++) {
    Kernel *kernel = b->kernels.items[i];
    kernel->params = params;
    kernel->fast_math = b->fast_math && !b->exact_maths;
    kernel->may_alias = b->may_alias;
    kernel->no_wgmma = b->no_wgmma;
    kernel->no_tma = b->no_tma;
    PUSH(b->cx, build->module->kernels, kernel);
  }
}

Signature tl_signature(Build *build, PyFunction *function, const Value *values, PyKeywords recorded,
                       bool with_body) {
  Tracing t = {.function = function, .values = values, .with_body = with_body};
  Diagnostic *error = trace(&t, build, recorded);
  if (error)
    diag_raise(t.b.cx, error);
  Signature signature = {.returned = t.b.returned};
  for (int i = 0; i < t.b.slots.count; i++)
    PUSH(t.b.cx, signature.params, t.b.slots.items[i]->param);
  return signature;
}

PyKeywords tl_probe(Build *build, PyFunction *function, const Value *values, PyKeywords recorded) {
  Tracing t = {.b.probing = true, .function = function, .values = values, .with_body = true};
  trace(&t, build, recorded); // it stops with an error, at the first T.Kernel if not before
  return t.b.probed;
}

// ---- Macros ----

static Value reference_getitem(Py *py, Value self, Value index) {
  (void)py, (void)index;
  return self;
}

static const NativeType reference_type = {.name = "T.Ref", .getitem = reference_getitem};

static bool is_reference(Py *py, const PyFunction *function, const Ast *annotation) {
  return annotation && annotation->kind != AST_CALL &&
         py_data(peek(py, function->scope, annotation), &reference_type);
}

static Value reference_to(Builder *b, const char *name, Value element) {
  Place *place = NEW(b->cx, Place);
  *place = tl_place(b->py, element, format(b->cx, "`%s`, being a T.Ref,", name));
  return tl_named(b, name, py_native(b->py, &tl_variable_type, place));
}

static Value macro_argument(Builder *b, const PyFunction *function, const AstParam *param, Value value) {
  Operand *operand = tl_operand(value);
  if (tl_is_scalar(value) && is_reference(b->py, function, param->annotation))
    return reference_to(b, param->name, value);
  if (py_data(value, &tl_variable_type))
    return tl_named(b, param->name, tl_read(b->py, param->name, value));
  if (operand && operand->origin.index.count) {
    // It may serve only as a tile's corner, so it is not read until it must be.
    bool fresh = operand->expr->loads && operand->clock == b->clock;
    value = fresh ? tl_read(b->py, param->name, reference_to(b, param->name, value)) : value;
    tl_operand(value)->name = param->name;
    return value;
  }
  return py_data(value, &tl_tensor_type) ? value : tl_named(b, param->name, value);
}

static Value expand_macro(Py *py, PyCall *call) {
  Builder *b = tl_builder(py);
  PyFunction *function = call->self.function;
  AstParams params = function->def->function.params;
  Value *values = py_bind(py, function, call->rest, false);
  for (int i = 0; i < params.count; i++)
    values[i] = macro_argument(b, function, &params.items[i], values[i]);
  return py_run(py, function, values, &tl_tracer);
}

static Value macro(Py *py, PyCall *call) {
  static const NativeDef expansion = {"macro", "*args, **kwargs", expand_macro, 0, NULL};
  Value function = call->arg[0];
  if (!py_given(function))
    return py_builtin(py, call->def, ABSENT);
  if (py_known(py, function).kind != PY_FUNCTION)
    py_raise(py, "TypeError", "a macro must be a Python function, not %s", py_type_name(function));
  Value expander = py_builtin(py, &expansion, function);
  return call->def->tag ? py_as_method(py, expander) : expander;
}

static Value reference(Py *py, PyCall *call) { return py_native(py, &reference_type, call->def); }

static Value annotate_settings(Py *py, PyCall *call) {
  (call->def->tag ? tl_apply_compile_flags : tl_apply_pass_configs)(tl_builder(py), call->span, call->arg[0]);
  return NONE;
}

static Value first_argument(Py *py, PyCall *call) {
  (void)py;
  return call->arg[0];
}

static bool is_expression(Py *py, Value self, Value object) {
  (void)py, (void)self;
  return tl_operand(object);
}

static Value expression_class(Py *py, PyCall *call) {
  static const NativeType type = {.name = "type", .has_instance = is_expression};
  return py_native(py, &type, call->def);
}

static Value evaluate(Py *py, PyCall *call) {
  py_known(py, call->arg[0]);
  return NONE;
}

const NativeDef tl_function_words[] = {
    {"prim_func", "func=", tl_prim_func, 0,
     "Marks a kernel whose parameters are all annotated, run-time ones."},
    {"macro", "func=", macro, false, "Marks a function that is inlined into the kernels that call it."},
    {"inline", "func=", macro, true, "Marks a method as a macro."},
    {"Ref", NULL, reference, 0, "Annotates a macro's parameter that it may assign to."},
    {"Var", NULL, reference, 0, "The same as `T.Ref`."},
    {"PrimExpr", NULL, expression_class, 0, "The class of run-time scalars, for `isinstance`."},
    {"annotate_pass_configs", "configs", annotate_settings, false, "Like `pass_configs` of `tilelang.jit`."},
    {"annotate_compile_flags", "flags", annotate_settings, true, "Like `compile_flags` of `tilelang.jit`."},
    {"print", "obj=, msg=, *args, **options", tl_print, 0,
     "Prints a scalar, or each element of a buffer, as the kernel runs."},
    {"meta_class", "cls", first_argument, 0,
     "Marks a class whose methods add to a kernel, as any class's may."},
    {"meta_var", "value", first_argument, 0, "Its argument."},
    {"likely", "condition", first_argument, 0, "Its argument."},
    {"__ldg", "element", first_argument, 0, "Its argument."},
    {"evaluate", "value", evaluate, 0, "Evaluates its argument for its effects."},
    {0},
};
