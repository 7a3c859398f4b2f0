// TileLang: the values that a kernel's Python handles, and the builder that turns its actions into IR.
#ifndef TILEC_DSL_TILELANG_TILELANG_H
#define TILEC_DSL_TILELANG_TILELANG_H

#include "dsl/vocabulary.h"

// ---- builder.c ----

typedef enum { FRAME_FUNCTION, FRAME_KERNEL, FRAME_BRANCH, FRAME_LOOP, FRAME_PARALLEL } FrameKind;

// A block of the IR that is, or was, being filled.
typedef struct Frame {
  FrameKind kind;
  Block *block;
  struct Frame *parent;
  int depth;
  bool closed;
  bool in_parallel;
  bool in_loop;
  bool jumps;     // a `break` or `continue` may end it early
  bool is_with;   // opened by `with`, which Python's own jumps do not know of
  Stmt *branch;   // directly inside `with T.If`
  int64_t copies; // that T.unroll asks for, of the block's code
} Frame;

// A run-time parameter of the traced function. `param` is empty until an annotation gives its type.
typedef struct {
  const char *name;
  Span span;
  Param param;
  Value recorded; // what a call passed for it, if that is known
} Slot;

typedef VEC(Slot *) Slots;

// Variables of each thread.
typedef struct {
  Buffer *seed, *sequence, *position, *started, *words[4];
} RandomState;

// The `with T.Kernel` being traced.
typedef struct {
  Kernel *kernel;
  Frame *frame;
  PyScope *scope; // of the function that holds it
  int threads[3];
  Map safe_values; // of Buffer
  VEC(struct Tensor *) reordered;
  Map barrier_counts;  // of a named barrier's Stmt: the Expr of how many threads it waits for
  Map barrier_numbers; // likewise, of which barrier it is
  Map bare_barriers;   // the Stmts of those that the source gives neither
  Map barrier_lists;   // the Buffers that hold mbarriers
  struct Tensor *numbered_barriers;
  Block grid_syncs;
  Buffer *returned; // whether the thread has called T.thread_return, if any may
  int returns;
  RandomState random;
} Launch;

// What a trace found out too late. The function is then traced again.
typedef struct {
  bool learned;          // in the latest trace
  bool unrolls_launches; // a loop holds a T.Kernel
  VEC(DType) storage;    // for each buffer that the program makes, in order: the narrowest type stored in it
} Lessons;

// The tracing of one function.
typedef struct {
  Py *py;
  Context *cx;
  Build *build;
  const char *name;
  PyKeywords recorded; // the call's compile-time arguments
  Slots slots;         // its own parameters, then the outputs of T.empty
  Buffers returned;
  VEC(Kernel *) kernels;
  Launch launch;
  Block outside;       // statements outside every T.Kernel
  Span returned_early; // a `return` under a run-time condition, if there has been one
  Frame *frame;
  Lessons *lessons;
  Buffers made;     // by the program, in order
  bool exact_maths; // overrules fast math
  bool may_alias;
  bool fast_math, no_wgmma, no_tma;
  bool barriers_as_written;
  bool wide; // some tensor has, or is said to have, more than 2^31 elements

  bool probing;     // the aim is only to read the values of T.const names off the call's tensors
  Map probed_names; // of Var
  PyKeywords probed;

  int clock;         // counts the statements that may change what a load gives
  Map owners;        // the Frame of each Var and Buffer
  Map definitions;   // what each let without loads stands for
  Map unnamed;       // Vars and Buffers that take the first name they are bound to
  Stmt *zeroing;     // a new variable's first store, while nothing can have seen it
  Stmt *last_atomic; // or call of device code
  VEC(const char *) sources;
  Block preconditions;
  Value combiner;      // inside the scope of a T.comm_reducer
  Map updates;         // the atomics that update reducers
  Map inner_parallels; // Parallel loops inside another, which are serial unless they can be merged
} Builder;

Builder *tl_builder(Py *py);        // refuses outside kernel code
Builder *tl_kernel_builder(Py *py); // refuses outside `with T.Kernel`

_Noreturn void tl_trace_again(Builder *b); // once `lessons` has changed

Frame *tl_open(Builder *b, FrameKind kind, Block *block);
void tl_close(Builder *b, Frame *frame);    // which must be the innermost
void tl_close_to(Builder *b, Frame *frame); // all inside it

void tl_own(Builder *b, const void *object); // a Var or a Buffer, for the rest of the innermost frame
Stmt *tl_emit(Builder *b, StmtKind kind, Span span);
void tl_insert_after(Builder *b, Block *block, const Stmt *previous, Stmt *stmt); // NULL for the start

// Constants and variables need no let, and are returned as they are.
Expr *tl_let(Builder *b, const char *name, Expr *value);
Expr *tl_result(Builder *b, Stmt *stmt, const char *name, DType type); // gives the statement a variable
Expr *tl_expand(Builder *b, Expr *e); // with lets replaced by what they stand for

Buffer *tl_allocate(Builder *b, const char *name, DType type, Scope scope, Exprs shape);

Buffer *tl_kernel_variable(Builder *b, const char *name,
                           DType type); // each thread's, 0 from the kernel's start
void tl_add_binding(Context *cx, Block *block, Span span, Var *var, Expr *value); // a let of a given variable

// These open frames. The first leaves none open for a condition that always holds.
void tl_open_if(Builder *b, Span span, Expr *condition);
Stmt *tl_open_for(Builder *b, Span span, const char *name, Expr *begin, Expr *end, LoopKind kind);
Exprs tl_open_nest(Builder *b, Span span, Exprs extents,
                   const char *const *names); // serial; names may be NULL
Exprs tl_open_parallel(Builder *b, Span span, Exprs extents, const char *const *names);

// Leaves a remark for each `**hints` keyword of the call, and refuses any that is more than a hint.
void tl_ignore_hints(Py *py, const PyCall *call);
const char *tl_call_name(Py *py, const PyCall *call); // "T.copy"

// ---- dtype.c ----

extern const NativeType tl_dtype_type;
extern const NativeType tl_dtype_class;

// What a type is, beyond the IR's type that holds its values.
typedef enum { FORMAT_PLAIN, FORMAT_TF32, FORMAT_INT4, FORMAT_UINT4, FORMAT_FLOAT4 } Format;

// Both take any type that a tensor can have.
DType tl_element_type(Py *py, Value value, Format *format);
Expr *tl_cast(Py *py, Value value, Value dtype);

// The number of lanes of a type such as float16x2, which `*dtype` then becomes one lane of; else 0.
int tl_split_lanes(Py *py, Value *dtype);

Value tl_format_value(Py *py, DType type, Format format);
Value tl_dtype_value(Py *py, DType type);
Value tl_dtype_named(Py *py, const char *name); // absent if there is none
bool tl_is_dtype(Py *py, Value value);          // or something that names one
DType tl_dtype(Py *py, Value value);            // refuses the types that the IR lacks

// ---- tensor.c ----

// Where in memory each element of a tensor lies.
typedef struct {
  Vars index;
  Expr *offset;
} Reordering;

// A buffer as the program sees it: a view has another shape, type or order than its storage.
typedef struct Tensor {
  Buffer *buffer;
  Exprs shape;
  DType type;
  bool is_view;
  Format format;
  int lanes;               // its elements are vectors, along a last axis that subscripts leave out; or 0
  const Reordering *order; // NULL for row-major
  ExprOp combines;         // a reducer's operation; 0 for any other buffer
  bool finalized;          // a reducer that may now be assigned any value
} Tensor;

// An element, or with `extent` a box. Negative indices have not wrapped yet.
typedef struct {
  Tensor *tensor;
  Exprs index, extent;
  bool whole;                 // the program named the tensor itself
  const struct Operand *made; // where and when a subscript computed the indices, which may load
} Place;

extern const NativeType tl_tensor_type;
extern const NativeType tl_region_type;

Tensor *tl_tensor(Context *cx, Buffer *buffer);
Place tl_whole(Context *cx, Tensor *tensor);
Exprs tl_shape(Py *py, Value value);                 // a sequence of sizes, or one
Value tl_sizes_value(Py *py, Exprs sizes);           // a tuple
const char *tl_shape_text(Context *cx, Exprs shape); // "(64, n)"
Tensor *tl_as_tensor(Py *py, Value value, const char *what);
bool tl_is_place(Value value);
Place tl_place(Py *py, Value value, const char *what); // of a tensor, a slice, an element or a variable
Place tl_box(Py *py, Value value, const char *what);   // likewise, but an element is a box of one
Place tl_wrapped(Builder *b, Place place);

Expr *tl_inside(Builder *b, Place element); // whether it lies within its tensor
Expr *tl_load(Builder *b, Place element);
void tl_store(Builder *b, Span span, Place element, Expr *value);

// The element of the storage that an element of a tensor is. It may open a guarding frame.
Ref tl_storage(Builder *b, Span span, Place element);

// ---- views.c ----

Value tl_view(Py *py, Value viewed, Value sizes, Value dtype);
Value tl_tensor_at(Builder *b, Value address, Exprs shape, DType type, Exprs strides); // which may be empty
Expr *tl_size_difference(Context *cx, Exprs a, Exprs b); // between two shapes' numbers of elements

Exprs tl_storage_index(Builder *b, Place element); // where it starts

// For a view whose elements differ in size from its storage's.
bool tl_is_resized(const Tensor *tensor);
Expr *tl_load_resized(Builder *b, Place element);
void tl_store_resized(Builder *b, Span span, Place element, Expr *value);

// ---- operand.c ----

// A run-time scalar.
typedef struct Operand {
  Expr *expr;
  Place origin;     // the element that it was read from, if any: T.copy and the atomics take that
  const char *name; // for a let, should it need one
  Frame *frame;     // it was made there, after this statement and at this time
  const Stmt *after;
  int clock;
} Operand;

extern const NativeType tl_variable_type; // its data is a Place, which assignment to its name stores into

Value tl_value(Py *py, Expr *e);
Value tl_element_value(Py *py, Place element);
Operand *tl_operand(Value value); // NULL unless it is one
bool tl_is_scalar(Value value);   // a number, an operand or a variable

Expr *tl_expr(Py *py, Value value);
Expr *tl_as_of(Py *py, const Operand *made, Expr *e); // the value that `e` had where `made` was made
Expr *tl_convert(Py *py, Value value, DType type);    // a Python number is rounded only once
Expr *tl_index(Py *py, Value value);                  // int32 or int64
Expr *tl_condition(Py *py, Value value);
int64_t tl_constant(Py *py, Value value, const char *what);
Value tl_size_value(Py *py, Expr *size); // a Python int if it is a constant

// ---- arithmetic.c ----

// Converts both to the type that TileLang computes `op` in.
void tl_promote(Py *py, ExprOp op, Value left, Value right, Expr *result[2]);
Expr *tl_as_float(Py *py, Value value);
Expr *tl_binary(Py *py, ExprOp op, Value left, Value right);
Expr *tl_ceildiv(Context *cx, Expr *a, Expr *b);
Expr *tl_power(Py *py, Value base, Value exponent);
Expr *tl_rounded(Py *py, ExprOp op, Value value); // integers stay as they are

Value tl_unary_hook(Py *py, AstOp op, Value self);
Value tl_binary_hook(Py *py, AstOp op, Value left, Value right);
Value tl_builtin_hook(Py *py, const char *name, Values args);

// ---- narrow.c ----

void tl_check_narrow(const Builder *b, ExprOp op, Expr *const operands[2]); // `b` may be NULL
Expr *tl_widened(Py *py, Expr *e, DType type); // any conversion that the source asks for

// ---- control.c, loops.c, names.c, scheduler.c ----

extern const PyTracer tl_tracer;

// Runs a loop's body in the innermost frame. `test` is the condition of a `while`, else NULL.
void tl_run_loop_body(Builder *b, PyBody *body, Value item, const Ast *test);
void tl_merge_branches(Builder *b, PyRebindings then, PyRebindings otherwise);
bool tl_for_loop(Py *py, Value iterable, AstNames names, PyBody *body, bool traced);
Value tl_scheduler(Py *py, PyCall *call);
Value tl_range(Py *py, Values args);
Value tl_entered(Builder *b, Value value); // the thread's index for a T.thread_binding, else the value
Value tl_bind(Py *py, const char *name, Value before, Value value, Value annotation, bool declares);
Value tl_read(Py *py, const char *name, Value value);
Value tl_named(Builder *b, const char *name, Value value); // fixes its value, and gives it the name

// ---- parameters.c ----

extern const NativeType tl_slot_type;

// For each of a function's parameters, whether it is known only at run time.
bool *tl_run_time_parameters(Py *py, const PyFunction *function);
Value tl_open_slot(Builder *b, const PyFunction *function, const AstParam *param, Value recorded);
Value tl_declare(Builder *b, Slot *slot, Value annotation);
Buffer *tl_workspace(Builder *b, Span span, const char *name, DType type, Exprs shape); // a new parameter

// ---- function.c ----

typedef struct {
  Value pass_configs, compile_flags, out_idx;
  Value configs; // an autotuner's
  Span span;
} Settings;

typedef struct {
  Params params;
  Buffers returned;
} Signature;

// `values` has one for each parameter, absent for the run-time ones.
void tl_trace(Build *build, PyFunction *function, const Value *values, PyKeywords recorded,
              const Settings *settings);
Signature tl_signature(Build *build, PyFunction *function, const Value *values, PyKeywords recorded,
                       bool with_body);

// The values of the function's T.const names, from the tensors that `values` has for run-time parameters.
PyKeywords tl_probe(Build *build, PyFunction *function, const Value *values, PyKeywords recorded);

// ---- settings.c ----

void tl_apply_pass_configs(Builder *b, Span span, Value configs); // with remarks, unless the span is empty
void tl_apply_compile_flags(Builder *b, Span span, Value flags);

// ---- launch.c ----

Expr *tl_thread_coordinate(Builder *b, int axis);
Kernel *tl_new_kernel(Builder *b, Span span, Exprs grid, int threads);
Expr *tl_before_launch(Builder *b, Expr *size, const char *what); // refuses what the host could not compute

// A kernel that names its threads may use a fragment as each thread's own storage. That becomes a local.
void tl_privatize_fragments(Context *cx, Kernel *kernel);

// ---- turns.c, teams.c, hopper.c, returns.c, phases.c: what becomes of a traced kernel, in this order ----

void tl_bind_parallel_loops(Builder *b);
void tl_dissolve_teams(Builder *b);
void tl_settle_hopper(Builder *b);
void tl_lower_returns(Builder *b);
void tl_split_phases(Builder *b);

Value tl_warp_specialize(Py *py, PyCall *call); // blocks.c
Value tl_gemm(Py *py, PyCall *call);            // gemm.c; a tag leaves the product in flight
Value tl_thread_return(Py *py, PyCall *call);
Value tl_sync_grid(Py *py, PyCall *call);

// ---- copy.c ----

Exprs tl_long_extents(Context *cx, Place box);
Place tl_element_at(Context *cx, Place box, Exprs at); // `at` has a coordinate for each long axis
Ref tl_ref(Builder *b, Place box);                     // of a tensor that is no view

// Opens a loop over a box: parallel, or serial if a per-thread buffer takes part.
Exprs tl_open_sweep(Builder *b, Span span, Exprs extents, bool per_thread);

// The boxes that a tile operation pairs up, element by element.
typedef struct {
  Place to, from;
  Exprs limits; // for each long axis, NULL or a run-time length past which nothing moves
} Pairing;

Pairing tl_pair(Builder *b, const char *name, Place to, Place from);
Exprs tl_open_pairing(Builder *b, Span span, const Pairing *pairing); // a guarded sweep
Expr *tl_load_or_zero(Builder *b, Place element);
void tl_copy(Builder *b, Span span, Place to, Place from);
void tl_fill(Builder *b, Span span, Place box, Expr *value);

// ---- gemm.c ----

Place tl_tile(Py *py, Value value, const char *what); // a box of constant shape within a kernel's own buffer

// The IR's tile operations take no views, so a view goes through a buffer of its own shape and back.
Place tl_stage(Builder *b, Span span, Place tile, bool read);
void tl_unstage(Builder *b, Span span, Place tile, Place staged);

Place tl_following(Py *py, Value first, const char *what, int offset); // an element, along the last axis

// ---- meetings.c ----

// Makes one named barrier of the bare ones that different threads reach.
void tl_join_bare_barriers(Builder *b);

// ---- unfilled.c ----

// Warns of each accumulator that has no first value. A reduction outside loops then starts afresh.
void tl_check_accumulators(Builder *b);

// ---- layouts.c, reduce.c, scan.c, reducer.c, print.c ----

int tl_axis_of(Py *py, Value dim, int usual, Place box);
bool tl_same_extents(Exprs a, Exprs b);             // of constants
Place tl_face_of(Context *cx, Place box, int axis); // the box that is one element thick along `axis`
Value tl_scan(Py *py, PyCall *call);
Value tl_layout(Py *py, PyCall *call);
int64_t tl_reduction_named(Py *py, Value name); // an ExprOp, or more for a reduction of magnitudes
void tl_gather_updates(Builder *b, Stmt *loop); // of a T.Parallel that has just ended
void tl_assign_reducer(Builder *b, Place element, Expr *value);
Value tl_print(Py *py, PyCall *call);

// ---- nibbles.c ----

bool tl_is_packed(const Tensor *tensor); // a global of 4-bit elements
Expr *tl_narrowed(Context *cx, Format format, Expr *value);
void tl_pack(Builder *b, Buffer *buffer); // from a shape and strides in elements to those in bytes
Expr *tl_load_packed(Builder *b, Place element);
void tl_store_packed(Builder *b, Span span, Place element, Expr *value);
bool tl_copy_packed(Builder *b, Span span, const Pairing *pairing); // false unless it can write whole bytes
void tl_refuse_nibbles(Py *py, const Tensor *tensor);

// ---- vectors.c ----

Value tl_vector(Py *py, Values lanes);
const Values *tl_lanes(Value value); // NULL unless it is a vector

// These decline, with an absent value or false, where no vector takes part.
Value tl_get_lanes(Py *py, Value tensor, Value index);
bool tl_set_lanes(Py *py, Value tensor, Value index, Value value);
Value tl_convert_lanes(Py *py, Value value, Value dtype, bool keep_bits);

// For a buffer of vectors: gives its shape an axis for the lanes, as tl_split_lanes counts them.
int tl_add_lanes(Py *py, Exprs *shape, Value *dtype);

// Opens a loop with wide accesses over the `count` elements from each place on, which then stands for one.
void tl_open_run(Builder *b, Span span, Place places[2], int count);

Value tl_make_vector(Py *py, Value element_type, int lanes, Values given);

// ---- foreign.c, intrinsics.c, assertion.c ----

Value tl_pointee(Value value); // the element that an address is of; any other value as it is
Place tl_advanced(Py *py, Place element, Expr *offset); // in row-major order
Value tl_access_ptr_method(Py *py, PyCall *call);
void tl_import_source(Py *py, Value source);
Value tl_intrinsic(Py *py, const char *name, Values args); // absent unless tilec knows the C function
void tl_assert(Py *py, Value condition, Value message);
void tl_assert_that(Builder *b, Span span, Expr *holds, const char *message);

// Gives each kernel the function's device code, and the first the assertions that were made outside them.
void tl_share_outside(Builder *b);

// ---- jit.c, tuning.c, package.c, vocabulary.c ----

void tl_build(Build *build, const Call *call);
Settings *tl_new_settings(Py *py, const PyCall *call);
Settings *tl_jit_settings(Value function); // NULL unless `tilelang.jit` made it
Value tl_compile_with(Py *py, Value function, Settings *settings);
Value tl_jit(Py *py, PyCall *call);
Value tl_compile(Py *py, PyCall *call);
PyKeywords tl_config_values(Py *py, Value config);
Value tl_autotune(Py *py, PyCall *call);
Value tl_prim_func(Py *py, PyCall *call);
Value tl_auto_tuner(Py *py, PyCall *call);

enum { FEATURE_EMITTERS, FEATURE_AMD, FEATURE_TVM, FEATURE_TRACING }; // those that have modules of their own

extern const Feature tl_features[];
extern const Vocabulary tl_vocabulary;
extern const NativeDef *const tl_tables[];

extern const NativeDef tl_function_words[], tl_parameter_words[], tl_dtype_words[], tl_launch_words[],
    tl_allocation_words[], tl_loop_words[], tl_copy_words[], tl_gemm_words[], tl_reduce_words[],
    tl_reducer_words[], tl_atomic_words[], tl_exchange_words[], tl_operator_words[], tl_maths_words[],
    tl_layout_words[], tl_block_words[], tl_random_words[], tl_view_words[], tl_vector_words[],
    tl_foreign_words[], tl_assertion_words[], tl_hint_words[], tl_hopper_words[];

#endif
