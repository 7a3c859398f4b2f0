// The CUDA dialect: its types and functions, the kernel's frame, and the host function that launches it.
#include "emit/cuda/instructions.h"
#include "ir/analysis.h"

#include <math.h>

enum { DEFAULT_SHARED_LIMIT = 48 * 1024 }; // bytes that a block gets without opting in

static bool is_cuda_fp8(DType type) { return type == DT_E4M3 || type == DT_E5M2; }

static const char *cuda_type_name(Printer *p, DType type) {
  if (type == DT_BOOL || type == DT_I32)
    return type == DT_BOOL ? "bool" : "int";
  if (is_cuda_fp8(type)) {
    require(p, &p->includes, "cuda_fp8.h");
    return type == DT_E4M3 ? "__nv_fp8_e4m3" : "__nv_fp8_e5m2";
  }
  if (dtype_is_minifloat(type))
    return byte_float_name(p, type);
  if (!dtype_is_narrow_float(type))
    return standard_type_name(p, type);
  require(p, &p->includes, type == DT_F16 ? "cuda_fp16.h" : "cuda_bf16.h");
  require(p, &p->types, type == DT_F16 ? "using half_t = __half;" : "using bfloat16_t = __nv_bfloat16;");
  return type == DT_F16 ? "half_t" : "bfloat16_t";
}

// ---- Expressions ----

static const char EXP2_APPROX[] = "__device__ __forceinline__ float exp2_approx(float x) {\n"
                                  "  asm(\"ex2.approx.ftz.f32 %0, %0;\" : \"+f\"(x));\n"
                                  "  return x;\n"
                                  "}";

static const char DIVIDE_APPROX[] = "// Within two units in the last place.\n"
                                    "__device__ __forceinline__ float divide_approx(float a, float b) {\n"
                                    "  asm(\"div.full.f32 %0, %0, %1;\" : \"+f\"(a) : \"f\"(b));\n"
                                    "  return a;\n"
                                    "}";

static Code print_fast_maths(Printer *p, const Expr *e) {
  static const char *const names[E_COUNT] = {
      [E_DIV] = "divide_approx", [E_EXP] = "__expf",   [E_EXP2] = "exp2_approx",
      [E_LOG] = "__logf",        [E_LOG2] = "__log2f", [E_LOG10] = "__log10f",
      [E_SIN] = "__sinf",        [E_COS] = "__cosf",   [E_TAN] = "__tanf",
  };
  if (e->op == E_EXP2 || e->op == E_DIV)
    require(p, &p->helpers, e->op == E_DIV ? DIVIDE_APPROX : EXP2_APPROX);
  return names[e->op] ? print_call(p, names[e->op], e) : (Code){0};
}

// Only float converts to and from the 16-bit types in every release of CUDA; double converts to them too.
static Code print_narrow_cast(Printer *p, Expr *e) {
  Expr *from = e->args[0];
  const char *type = type_name(p, e->type);
  const char *value = print_operand(p, from, BINDS_PREFIX);
  bool direct = e->type == DT_F32 || from->type == DT_F32 || from->type == DT_F64;
  return print_cast(p, type, direct ? value : print_cast(p, "float", value).text);
}

static Code print_bit_count(Printer *p, Expr *e) {
  int bits = 8 * dtype_bytes(e->type);
  const char *call = format(p->cx, "__%s%s(%s)", e->op == E_CLZ ? "clz" : "popc", bits == 64 ? "ll" : "",
                            print_bits(p, e->args[0]));
  if (e->op == E_CLZ && bits < 32)
    return (Code){.text = format(p->cx, "%s - %d", call, 32 - bits), .binds = BINDS_SUM};
  return (Code){call, BINDS_ATOM, .loose = e->type != DT_I32};
}

// CUDA's conversions saturate as the IR's do, so an infinity has to be given by its bits.
static Code print_fp8(Printer *p, Expr *e) {
  if (e->op == E_CAST)
    return print_narrow_cast(p, e);
  const char *type = type_name(p, e->type);
  if (!isinf(e->value.f))
    return print_cast(p, type, float_literal(p, e->type, e->value.f));
  const char *body = "__nv_fp8_e5m2 value;\n  value.__x = bits;\n  return value;";
  return (Code){.text =
                    format(p->cx, "%s(%#x)", define_helper(p, "bitcast_bits_to", e->type, "int bits", body),
                           (unsigned)scalar_to_bits(e->type, e->value)),
                .binds = BINDS_ATOM};
}

static const char NON_NEGATIVE[] =
    "// max(x, 0). For sm_90, ptxas 13.0 gets `max(min(x, 64), 0) == 64` the wrong way round.\n"
    "__host__ __device__ __forceinline__ int non_negative(int x) { return x & ~(x >> 31); }";

// Behind a name, a minimum's range gives it away: a bound above, and none below.
static bool may_be_minimum(const Expr *e) {
  return e->op == E_MIN || e->op == E_SELECT || (e->op == E_LOAD && !buffer_is_memory(e->buffer)) ||
         (e->op == E_VAR && e->hi < -e->lo / 2);
}

static Code print_extreme(Printer *p, Expr *e) {
  for (int side = 0; side < 2 && e->op == E_MAX && e->type == DT_I32; side++) {
    Expr *other = e->args[!side];
    if (expr_is_int(e->args[side], 0) && may_be_minimum(other)) {
      require(p, &p->helpers, NON_NEGATIVE);
      return (Code){.text = format(p->cx, "non_negative(%s)", print_operand(p, other, BINDS_CONDITIONAL)),
                    .binds = BINDS_ATOM};
    }
  }
  return print_call(p, expr_op_name(e->op), e);
}

static Code cuda_expr(Printer *p, Expr *e) {
  if ((e->op == E_CONST || e->op == E_CAST) &&
      (is_cuda_fp8(e->type) || (e->count && is_cuda_fp8(e->args[0]->type))))
    return print_fp8(p, e);
  Code minifloat = print_byte_float(p, e);
  if (minifloat.text)
    return minifloat;
  if (e->op == E_CONST && dtype_is_narrow_float(e->type))
    return print_cast(p, type_name(p, e->type), float_literal(p, e->type, e->value.f));
  if (e->op == E_CAST && (dtype_is_narrow_float(e->type) || dtype_is_narrow_float(e->args[0]->type)))
    return print_narrow_cast(p, e);
  if (e->op == E_ADD && e->type == DT_I32)
    return print_byte_dot(p, e);
  if (e->op == E_POPCOUNT || e->op == E_CLZ)
    return print_bit_count(p, e);
  if ((e->op == E_MIN || e->op == E_MAX) && (e->type == DT_I32 || e->type == DT_U32))
    return print_extreme(p, e);
  return e->type == DT_F32 && p->kernel->fast_math ? print_fast_maths(p, e) : (Code){0};
}

// ---- Buffers ----

static bool cuda_stmt(Printer *p, const Stmt *stmt) {
  const Buffer *buffer = stmt->refs[0].buffer;
  if (stmt->kind != S_ALLOC)
    return print_hopper(p, stmt) || print_instruction(p, stmt);
  if (buffer->scope == SCOPE_SHARED) {
    const char *type = type_name(p, buffer->type);
    const char *offset = buffer->offset ? format(p->cx, " + %d", (int)buffer->offset) : "";
    write_statement(p, stmt->span, "%s* const %s = reinterpret_cast<%s*>(%s%s);", type,
                    name_object(p, buffer, buffer->name), type, p->shared_name, offset);
  } else {
    const char *alignment = map_get(&p->moved, buffer) ? "alignas(16) " : "";
    write_statement(p, stmt->span, "%s%s%s;", alignment, print_declarator(p, buffer),
                    buffer->shape.count ? "" : "{}");
  }
  return true;
}

typedef struct {
  Printer *p;
  bool shared, panels;
} Survey;

static void survey(Stmt *stmt, void *data) {
  Survey *s = data;
  s->shared |= stmt->kind == S_ALLOC && stmt->refs[0].buffer->scope == SCOPE_SHARED;
  s->panels |= stmt->kind == S_ALLOC && stmt->refs[0].buffer->swizzle.panels;
  bool product = stmt->kind == S_MMA || stmt->kind == S_WGMMA;
  bool wide = product || stmt->kind == S_MOVE || stmt->kind == S_LDMATRIX || stmt->kind == S_STMATRIX;
  for (int i = product; i < COUNT_OF(stmt->refs) && stmt->refs[i].buffer; i++)
    if (wide || (stmt->kind == S_CALL && stmt->refs[i].buffer->scope == SCOPE_LOCAL))
      map_put(s->p->cx, &s->p->moved, stmt->refs[i].buffer, stmt);
}

// The stretches of code between barriers and fences in which each buffer is accessed.
typedef struct {
  Context *cx;
  const void *stretch;
  Map first_stretch, written, several;
} Stretches;

static void follow_stretches(Stretches *s, const Block *block) {
  for (int i = 0; i < block->count; i++) {
    Stmt *stmt = block->items[i];
    Accesses accesses = {0};
    own_accesses(s->cx, stmt, &accesses);
    for (int a = 0; a < accesses.count; a++) {
      const Buffer *buffer = accesses.items[a].ref.buffer;
      const void *first = map_get(&s->first_stretch, buffer);
      map_put(s->cx, first && first != s->stretch ? &s->several : &s->first_stretch, buffer, s->stretch);
      if (accesses.items[a].writes)
        map_put(s->cx, &s->written, buffer, buffer);
    }
    if (stmt->kind == S_BARRIER || stmt->kind == S_CALL || stmt->named ||
        (stmt->kind == S_WARP && stmt->exchange == EXCHANGE_SYNC) ||
        (stmt->kind == S_ATOMIC && stmt->order != ORDER_RELAXED))
      s->stretch = stmt;
    const void *before = s->stretch;
    follow_stretches(s, &stmt->body);
    follow_stretches(s, &stmt->otherwise);
    if (s->stretch == before || stmt->kind == S_IF)
      continue;
    // The next trip of this loop is in another stretch.
    all_accesses(s->cx, stmt, &accesses);
    for (int a = 0; a < accesses.count; a++)
      map_put(s->cx, &s->several, accesses.items[a].ref.buffer, stmt);
  }
}

// Whether threads may see each other's writes to it. __restrict__ would let nvcc move those across barriers.
static bool is_exchanged(const Stretches *s, const Buffer *buffer) {
  return map_get(&s->written, buffer) && map_get(&s->several, buffer);
}

// ---- Functions ----

// The launcher takes the grid's sizes, which the kernel reads from gridDim.
static const char *print_params(Printer *p, const EmittedKernel *emitted, const Accesses *accesses,
                                bool launcher) {
  Stretches stretches = {.cx = p->cx, .stretch = p->kernel};
  follow_stretches(&stretches, &p->kernel->body);
  Text text = {0};
  for (int i = 0; i < p->kernel->params.count; i++) {
    Param param = p->kernel->params.items[i];
    if (param.is_grid && !launcher)
      continue;
    text_add(p->cx, &text, i ? ", " : "");
    bool exclusive = !launcher && !p->kernel->may_alias && !is_exchanged(&stretches, param.buffer);
    if (!param.buffer)
      text_printf(p->cx, &text, "%s %s", type_name(p, param.scalar->type), emitted->param_names[i]);
    else
      text_printf(p->cx, &text, "%s%s* %s%s", accesses_write(accesses, param.buffer) ? "" : "const ",
                  type_name(p, param.buffer->type), exclusive ? "__restrict__ " : "",
                  emitted->param_names[i]);
  }
  return text_string(&text);
}

// The parameters, all or only those that must be aligned, between `before` and `after` and joined.
static const char *join_params(Printer *p, const EmittedKernel *emitted, bool aligned, const char *before,
                               const char *separator) {
  Text text = {0};
  for (int i = 0; i < p->kernel->params.count; i++) {
    const Buffer *buffer = p->kernel->params.items[i].buffer;
    if (aligned ? buffer && map_get(&p->moved, buffer) : !p->kernel->params.items[i].is_grid)
      text_printf(p->cx, &text, "%s%s%s", text.length ? separator : "", before, emitted->param_names[i]);
  }
  return text_string(&text);
}

// A grid with no blocks is no error.
static const char *print_emptiness(Printer *p) {
  Expr *empty = ex_bool(p->cx, false);
  for (int axis = 0; axis < p->kernel->grid_rank; axis++) {
    Expr *size = p->kernel->grid[axis];
    empty = ex_binary(p->cx, E_OR, empty, ex_binary(p->cx, E_LE, size, ex_int(p->cx, size->type, 0)));
  }
  return expr_is_int(empty, 0) ? NULL : print_value(p, empty);
}

static void print_launcher(Printer *p, const EmittedKernel *emitted, const Accesses *accesses) {
  Context *cx = p->cx;
  const Kernel *kernel = p->kernel;
  Span span = kernel->span;
  const char *stream = take_name(p, "stream");
  const char *params = print_params(p, emitted, accesses, true);
  write_line(p, "%s", "");
  write_statement(p, span, "extern \"C\" cudaError_t %s(%s%scudaStream_t %s) {", emitted->launcher, params,
                  params[0] ? ", " : "", stream);
  p->indent++;
  const char *empty = print_emptiness(p);
  if (empty)
    write_statement(p, span, "if (%s) return cudaSuccess;", empty);
  const char *addresses = join_params(p, emitted, true, "(uintptr_t)", " | ");
  if (addresses[0]) {
    require(p, &p->includes, "stdint.h");
    write_statement(p, span, "if ((%s) %% 16 != 0) return cudaErrorMisalignedAddress;", addresses);
  }
  if (kernel->shared_bytes > DEFAULT_SHARED_LIMIT) {
    const char *status = take_name(p, "status");
    write_statement(
        p, span,
        "const cudaError_t %s = cudaFuncSetAttribute(%s, cudaFuncAttributeMaxDynamicSharedMemorySize, %d);",
        status, emitted->symbol, (int)kernel->shared_bytes);
    write_statement(p, span, "if (%s != cudaSuccess) return %s;", status, status);
  }
  print_tensor_maps(p);
  Text grid = {0};
  for (int axis = 0; axis < kernel->grid_rank; axis++)
    text_printf(cx, &grid, "%s%s", axis ? ", " : "", print_value(p, kernel->grid[axis]));
  write_statement(p, span, "%s<<<dim3(%s), %d, %d, %s>>>(%s%s);", emitted->symbol, text_string(&grid),
                  kernel->threads, (int)kernel->shared_bytes, stream,
                  join_params(p, emitted, false, "", ", "), join_tensor_maps(p, ""));
  write_statement(p, span, "return cudaGetLastError();");
  p->indent--;
  write_line(p, "}");
}

// CUDA's indices are unsigned, so arithmetic needs them as ints. One that is only ever an index needs no
// name.
static void print_position(Printer *p, const Var *var, const char *builtin) {
  int as_index = 0;
  if (count_uses(p->kernel, var, &as_index) == as_index) {
    map_put(p->cx, &p->names, var, builtin);
    return;
  }
  const char *type = type_name(p, var->type);
  write_statement(p, p->kernel->span, "const %s %s = %s;", type, name_object(p, var, var->name), builtin);
}

static void cuda_kernel(Printer *p, EmittedKernel *emitted) {
  static const char *const blocks[] = {"blockIdx.x", "blockIdx.y", "blockIdx.z"};
  const Kernel *kernel = p->kernel;
  Accesses accesses = block_accesses(p->cx, &kernel->body);
  Survey s = {.p = p};
  find_tensor_maps(p, emitted);
  block_visit(&kernel->body, survey, &s);
  // All the kernels of a file must give one name one alignment.
  p->shared_name = s.panels ? "shared_panels" : "shared_memory";
  const char *aligned = join_params(p, emitted, true, "", ", ");
  if (aligned[0])
    write_line(p, "// Aligned to 16 bytes: %s.", aligned);
  if (s.shared)
    write_line(p, "// Launch with %d bytes of dynamic shared memory.", (int)kernel->shared_bytes);
  if (emitted->maps.count)
    write_line(p, "// Launch it with %s, which makes its tensor maps.", emitted->launcher);
  // Asking for only one block to an SM lets ptxas spend registers freely, as TileLang's kernels expect and
  // Triton's do not.
  const char *blocks_wanted = kernel->blocks_per_sm ? format(p->cx, ", %d", kernel->blocks_per_sm)
                              : kernel->may_alias   ? ""
                                                    : ", 1";
  write_statement(p, kernel->span, "extern \"C\" __global__ void __launch_bounds__(%d%s) %s(%s%s) {",
                  kernel->threads, blocks_wanted, emitted->symbol, print_params(p, emitted, &accesses, false),
                  join_tensor_maps(p, "const __grid_constant__ CUtensorMap "));
  int outside = p->scope.count;
  p->indent++;
  if (s.shared)
    write_statement(p, kernel->span, "extern __shared__ __align__(%d) unsigned char %s[];",
                    s.panels ? 1024 : 128, p->shared_name);
  for (int i = 0, axis = 0; i < kernel->params.count; i++) {
    Param param = kernel->params.items[i];
    if (param.is_grid && count_uses(kernel, param.scalar, NULL))
      write_statement(p, kernel->span, "const int %s = gridDim.%c;", emitted->param_names[i], 'x' + axis);
    axis += param.is_grid;
  }
  for (int axis = 0; axis < kernel->grid_rank && axis < COUNT_OF(blocks); axis++)
    print_position(p, kernel->block[axis], blocks[axis]);
  print_position(p, kernel->thread, "threadIdx.x");
  print_block(p, &kernel->body);
  p->indent--;
  write_line(p, "}");
  leave_scope(p, outside);
  if (emitted->launcher)
    print_launcher(p, emitted, &accesses);
}

static const char *cuda_first_line(Printer *p) {
  if (p->exact_arch)
    return "// Generated by tilec. Build it for sm_90a: nvcc " HOPPER_FLAG;
  return format(p->cx, "// Generated by tilec. Build it for sm_%d or later.",
                p->least_arch ? p->least_arch : 80);
}

const Dialect CUDA_DIALECT = {
    .first_line = cuda_first_line,
    .inline_function = "__host__ __device__ inline",
    .unroll = "#pragma unroll",
    .type_name = cuda_type_name,
    .expr = cuda_expr,
    .stmt = cuda_stmt,
    .prepare = require_sources,
    .kernel = cuda_kernel,
};
