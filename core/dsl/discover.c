// Finds a file's kernels: those whose decorators ran, and those inside functions that nothing called.
#include "dsl/session.h"

#include <string.h>

enum { VARIANT_LIMIT = 64 }; // a sweep over sizes can make thousands

const Language *const languages[] = {&tilelang_language, &triton_language, NULL};

const char *join_names(Context *cx, Names names) {
  Text text = {0};
  for (int i = 0; i < names.count; i++)
    text_printf(cx, &text, "%s`%s`", i == 0 ? "" : i == names.count - 1 ? " and " : ", ", names.items[i]);
  return text_string(&text);
}

Span name_span(const Ast *def) {
  Span span = def->span;
  span.end_line = span.line;
  span.end_column = span.column + (int)(strlen("def ") + strlen(def->function.name));
  return span;
}

typedef struct {
  const char *name;
  const Ast *found;
} Search;

static void search_node(const Ast *node, void *data) {
  Search *search = data;
  if (search->found)
    return;
  if (node->kind == AST_NAME && !strcmp(node->name, search->name))
    search->found = node;
  ast_visit_children(node, search_node, search);
}

const Ast *find_mention(const Ast *node, const char *name) {
  Search search = {.name = name};
  search_node(node, &search);
  return search.found;
}

typedef struct {
  Py *py;
  PyScope *scope;
  const Ast *expression;
  Value value;
} Peek;

static void evaluate(void *data) {
  Peek *p = data;
  p->value = py_eval(p->py, p->scope, p->expression);
}

Value peek(Py *py, PyScope *scope, const Ast *expression) {
  Peek p = {py, scope, expression, ABSENT};
  py_attempt(py, evaluate, &p);
  return p.value;
}

// ---- While the file runs ----

static Definition *definition_of(Session *session, const Ast *def, const Language *language, Role role) {
  Definition *definition = map_get(&session->by_def, def);
  if (definition)
    return definition;
  definition = NEW(session->cx, Definition);
  const char *name = def->function.name;
  *definition = (Definition){.def = def, .language = language, .role = role, .name = name, .path = name};
  map_put(session->cx, &session->by_def, def, definition);
  return definition;
}

// Where to record a use; NULL for nowhere.
static Uses *record_of(Session *session, Definition *definition) {
  if (session->replaying == definition)
    return &session->replayed;
  return session->finished || session->host_function ? NULL : &definition->uses;
}

Instance *note_instance(Py *py, const Language *language, Role role, Value function) {
  Session *session = session_of(py);
  if (py_known(py, function).kind != PY_FUNCTION)
    py_raise(py, "TypeError", "a kernel must be a Python function, not %s", py_type_name(function));
  Instance *instance = NEW(session->cx, Instance);
  instance->definition = definition_of(session, function.function->def, language, role);
  instance->function = function.function;
  instance->frozen = py_freeze(py, function.function);
  Uses *uses = record_of(session, instance->definition);
  if (uses)
    PUSH(session->cx, uses->instances, session->latest = instance);
  return instance;
}

PyActivation factory_call(const Instance *instance, int level) {
  const Ast *factory = instance->definition->factories.items[level];
  PyActivation call = py_scope_activation(instance->function->scope);
  while (call.function && call.function->def != factory)
    call = py_scope_activation(call.function->scope);
  return call;
}

static Arguments factory_arguments(Py *py, const PyScope *scope) {
  PyActivation call = py_scope_activation(scope);
  if (!call.function)
    return (Arguments){0};
  Arguments args = factory_arguments(py, call.function->scope);
  AstParams params = call.function->def->function.params;
  for (int i = 0; i < params.count; i++)
    show_argument(py, &args, params.items[i].name, call.arguments[i]);
  return args;
}

static bool same_arguments(Arguments a, Arguments b) {
  int matches = 0;
  for (int i = 0; i < a.count; i++)
    for (int j = 0; j < b.count; j++)
      matches += !strcmp(a.items[i].name, b.items[j].name) && !strcmp(a.items[i].value, b.items[j].value);
  return a.count == b.count && matches == a.count;
}

Call *note_call(Py *py, Instance *instance, PyKeywords values) {
  Session *session = session_of(py);
  Definition *definition = instance->definition;
  Call *call = NEW(session->cx, Call);
  *call = (Call){.instance = instance, .function = instance->frozen, .values = values};
  call->shown = factory_arguments(py, instance->function->scope);
  for (int i = 0; i < values.count; i++)
    show_argument(py, &call->shown, values.items[i].name, values.items[i].value);

  Uses *uses = record_of(session, definition);
  for (int i = 0; uses && i < uses->calls.count; i++)
    if (same_arguments(uses->calls.items[i]->shown, call->shown)) {
      if (!is_recording(session))
        return uses->calls.items[i];
      uses = NULL;
    }
  if (definition->role == ROLE_TEMPLATE)
    call->function = py_freeze(py, instance->function);
  if (uses == &definition->uses && !uses->calls.count)
    PUSH(session->cx, session->called, definition);
  if (uses && uses->calls.count < VARIANT_LIMIT)
    PUSH(session->cx, uses->calls, call);
  return call;
}

// ---- Afterwards ----

typedef struct {
  Session *session;
  AstList factories;
  Names path;
  Definition *kernel; // the one whose body this is
} Scan;

static Definition *decorated_definition(Session *session, const Ast *def) {
  for (int i = def->function.decorators.count - 1; i >= 0; i--) {
    const Ast *decorator = def->function.decorators.items[i];
    decorator = decorator->kind == AST_CALL ? decorator->call.callee : decorator;
    Value value = peek(session->py, session->module->scope, decorator);
    for (const Language *const *language = languages; *language; language++) {
      Role role = (*language)->role(decorator, py_unknown(value) ? ABSENT : value);
      if (role != ROLE_NONE)
        return definition_of(session, def, *language, role);
    }
  }
  return NULL;
}

static const char *qualified_name(Context *cx, const Definition *definition, int round) {
  return round == 0 ? definition->path
                    : intern(cx, format(cx, "%s:%d", definition->path, definition->def->span.line));
}

static void list_kernel(Scan *scan, Definition *definition) {
  Context *cx = scan->session->cx;
  Text path = {0};
  for (int i = 0; i < scan->path.count; i++) {
    text_printf(cx, &path, "%s%s", i ? "." : "", scan->path.items[i]);
    PUSH(cx, definition->aliases, scan->path.items[i]);
  }
  for (int i = 0; i < scan->factories.count; i++)
    PUSH(cx, definition->factories, scan->factories.items[i]);
  definition->path = intern(cx, text_string(&path));
  definition->listed = true;
  PUSH(cx, definition->aliases, definition->path);
  PUSH(cx, definition->aliases, qualified_name(cx, definition, 1));
  PUSH(cx, scan->session->kernels, definition);
}

static void scan_node(const Ast *node, void *data);

static void scan_function(Scan *scan, const Ast *def) {
  Session *session = scan->session;
  Definition *definition = map_get(&session->by_def, def);
  definition = definition ? definition : decorated_definition(session, def);
  Definition *around = scan->kernel;
  if (definition && around)
    PUSH(session->cx, around->aliases, def->function.name);
  if (definition && !around) {
    if (!definition->language->is_launchable || definition->language->is_launchable(session, definition))
      list_kernel(scan, definition);
    scan->kernel = definition;
  }
  PUSH(session->cx, scan->factories, (Ast *)def);
  ast_visit_children(def, scan_node, scan);
  scan->factories.count--;
  scan->kernel = around;
}

static void scan_node(const Ast *node, void *data) {
  Scan *scan = data;
  if (node->kind < AST_MODULE)
    return; // an expression holds no definition
  bool named = node->kind == AST_FUNCTION || node->kind == AST_CLASS;
  if (named)
    PUSH(scan->session->cx, scan->path, node->kind == AST_CLASS ? node->class_def.name : node->function.name);
  if (node->kind == AST_FUNCTION)
    scan_function(scan, node);
  else
    ast_visit_children(node, scan_node, scan);
  scan->path.count -= named;
}

static void qualify_repeated_names(Context *cx, Definitions kernels, int round) {
  Map first = {0};
  Map repeated = {0};
  for (int i = 0; i < kernels.count; i++)
    map_put(cx, map_get(&first, kernels.items[i]->name) ? &repeated : &first, kernels.items[i]->name, cx);
  for (int i = 0; i < kernels.count; i++)
    if (map_get(&repeated, kernels.items[i]->name))
      kernels.items[i]->name = qualified_name(cx, kernels.items[i], round);
}

void find_kernels(Session *session) {
  Context *cx = session->cx;
  Scan scan = {.session = session};
  scan_node(session->module->tree, &scan);

  // A kernel from another file counts once this one calls it.
  for (int i = 0; i < session->called.count; i++) {
    Definition *definition = session->called.items[i];
    const PyFunction *function = definition->uses.instances.items[0]->function;
    bool in_kernel = false;
    for (PyActivation call = py_scope_activation(function->scope); call.function && !in_kernel;
         call = py_scope_activation(call.function->scope))
      in_kernel = map_get(&session->by_def, call.function->def);
    if (!definition->listed && !in_kernel) {
      definition->listed = true;
      PUSH(cx, session->kernels, definition);
    }
  }

  // Most factories call their kernel `main`, so the factory's name says more.
  for (int i = 0; i < session->kernels.count; i++) {
    Definition *definition = session->kernels.items[i];
    if (definition->role == ROLE_COMPLETE && definition->factories.count)
      definition->name = LAST(definition->factories)->function.name;
  }
  qualify_repeated_names(cx, session->kernels, 0);
  qualify_repeated_names(cx, session->kernels, 1);
}

// ---- Choosing ----

static Definition *named_kernel(Session *session, const char *name) {
  Context *cx = session->cx;
  Names all = {0};
  Names matches = {0};
  Definition *match = NULL;
  for (int i = 0; i < session->kernels.count; i++) {
    Definition *definition = session->kernels.items[i];
    if (!strcmp(definition->name, name))
      return definition;
    PUSH(cx, all, definition->name);
    for (int j = 0; j < definition->aliases.count && match != definition; j++)
      if (!strcmp(definition->aliases.items[j], name)) {
        match = definition;
        PUSH(cx, matches, definition->name);
      }
  }
  Span file = {.file = session->options->filename, 1, 1, 1, 1};
  if (matches.count > 1)
    FAIL(cx, file, "ambiguous-kernel", format(cx, "choose among %s", join_names(cx, matches)),
         "`%s` could mean %d kernels", name, matches.count);
  if (!match && all.count)
    FAIL(cx, file, "unknown-kernel", format(cx, "it has %s", join_names(cx, all)),
         "the file has no kernel called `%s`", name);
  return match;
}

Definition *choose_kernel(Session *session) {
  if (session->options->kernel)
    return named_kernel(session, session->options->kernel);
  for (int i = 0; !session->options->first_defined && i < session->called.count; i++)
    if (session->called.items[i]->listed)
      return session->called.items[i];
  // One that the file has made comes before one that is only written down.
  for (int i = 0; session->options->first_defined && i < session->kernels.count; i++)
    if (session->kernels.items[i]->uses.instances.count)
      return session->kernels.items[i];
  return session->kernels.count ? session->kernels.items[0] : NULL;
}
