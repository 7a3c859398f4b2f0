// Users' names as identifiers: kept where C, C++, CUDA and our own helpers leave them free.
#include "emit/printer.h"

#include <string.h>

enum { LENGTH_LIMIT = 200 }; // every use repeats a name, so a huge one could fill the memory

// Keywords, macros, and what generated code refers to. Each word has a space on either side.
static const char *const RESERVED[] = {
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return"
    " co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete "
    "do"
    " double dynamic_cast else enum explicit export extern false float for friend goto if inline int long "
    "main"
    " mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct"
    " switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual union"
    " unsigned using virtual void volatile wchar_t while xor xor_eq ",

    " abs acos acosf asin asinf atan atan2 atan2f atanf ceil ceilf copysign copysignf cos cosf cosh coshf erf"
    " erff exp exp2 exp2f expf expm1 expm1f fabs fabsf floor floorf fma fmaf fmax fmaxf fmin fminf fmod fmodf"
    " isinf isnan log log10 log10f log1p log1pf log2 log2f logf max memcpy min pow powf printf rint rintf "
    "round"
    " roundf rsqrt rsqrtf sin sinf sinh sinhf sqrt sqrtf tan tanf tanh tanhf trunc truncf ",

    " assert assertion_failed atomic_add_vector atomic_cas atomic_update divide_approx dot_bytes widen_e4m3 "
    "widen_e5m2 uchar ushort"
    " bfloat16 bfloat16_t blockDim blockIdx commit_copies copy_async copy_vector dim3 exp2_approx "
    "from_bfloat16"
    " gridDim half half_t ldmatrix shared_memory shared_panels threadIdx to_bfloat16 uintptr_t "
    "wait_for_copies warpSize ",

    " CUtensorMap begin_products commit_products commit_stores fence_proxy lower_registers make_tensor_map"
    " pin_registers raise_registers stmatrix_x4 sync_at sync_consumers tile_at tile_now arrive_at tma_load "
    "tma_store wait_for_products"
    " wait_for_stores non_negative ",

    " BIG_ENDIAN BUFSIZ BYTE_ORDER CHAR_BIT CLOCKS_PER_SEC EOF INFINITY LITTLE_ENDIAN LONG_BIT L_ctermid"
    " L_cuserid L_tmpnam MATH_ERREXCEPT MATH_ERRNO MAXFLOAT MAX_CANON MAX_INPUT M_E M_El NAN NFDBITS NULL"
    " NZERO PDP_ENDIAN PIPE_BUF P_tmpdir TIMER_ABSTIME TIME_UTC WCONTINUED WEXITED WNOHANG WNOWAIT WORD_BIT"
    " WSTOPPED WUNTRACED errno i386 linux math_errhandling stderr stdin stdout unix ",
};

static const char *const RESERVED_PREFIXES[] = {
    "ADJ_",     "CLOCK_",   "CUDA",      "CU_",       "EXIT_",     "FD_",     "FP_",       "HUGE_VAL",
    "MOD_",     "M_1_PI",   "M_2_",      "M_Ef",      "M_LN",      "M_LOG",   "M_PI",      "M_SQRT",
    "NV_",      "PTHREAD_", "RENAME_",   "SEEK_",     "SNAN",      "STA_",    "TILEC_",    "add_product_",
    "bitcast_", "clz_",     "floordiv_", "floormod_", "ldmatrix_", "mma_m16", "mbarrier_", "wgmma_m64",
};

// CUDA's own names go on from these with a capital.
static const char *const CAMEL_PREFIXES[] = {"atomic", "cuda"};

// Each of these followed by a digit names a type, or a helper for one.
static const char *const SIZED_PREFIXES[] = {"INT",      "UINT",  "abs_int", "double",   "float",
                                             "half",     "int",   "max_int", "max_uint", "min_int",
                                             "min_uint", "splat", "uint"};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

static bool starts_with(const char *name, const char *prefix) {
  return !strncmp(name, prefix, strlen(prefix));
}

static bool is_listed(const char *list, const char *word, size_t length) {
  for (const char *at = strchr(list, word[0]); at; at = strchr(at + 1, word[0]))
    if (at[-1] == ' ' && !strncmp(at, word, length) && at[length] == ' ')
      return true;
  return false;
}

// Systems define any number of macros such as PATH_MAX and INT_WIDTH.
static bool looks_like_limit(const char *name) {
  const char *last = strrchr(name, '_');
  if (!last || !is_capital(name[0]) || name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")])
    return false;
  size_t length = strlen(last);
  return is_listed(" _MIN _WIDTH ", last, length) || (length > 3 && !strcmp(last + length - 3, "MAX"));
}

static bool is_reserved_word(const char *name) {
  for (int i = 0; i < COUNT_OF(RESERVED); i++)
    if (is_listed(RESERVED[i], name, strlen(name)))
      return true;
  return looks_like_limit(name);
}

// No suffix would free a name that starts like these, unless it is a kernel's.
static bool has_reserved_start(const char *name) {
  if (strstr(name, "_kernel"))
    return false;
  for (int i = 0; i < COUNT_OF(RESERVED_PREFIXES); i++)
    if (starts_with(name, RESERVED_PREFIXES[i]))
      return true;
  for (int i = 0; i < COUNT_OF(SIZED_PREFIXES); i++)
    if (starts_with(name, SIZED_PREFIXES[i]) && is_digit(name[strlen(SIZED_PREFIXES[i])]))
      return true;
  for (int i = 0; i < COUNT_OF(CAMEL_PREFIXES); i++)
    if (starts_with(name, CAMEL_PREFIXES[i]) && is_capital(name[strlen(CAMEL_PREFIXES[i])]))
      return true;
  return name[0] == '_' && (name[1] == '_' || is_capital(name[1]));
}

// A character outside ASCII is spelled by its code point, as in u03b1.
static const char *as_identifier(Context *cx, const char *wish) {
  Text text = {0};
  for (const unsigned char *at = (const unsigned char *)wish; *at && text.length < LENGTH_LIMIT; at++) {
    unsigned code = *at;
    if (code >= 0xc0) {
      code &= code >= 0xf0 ? 0x07 : code >= 0xe0 ? 0x0f : 0x1f;
      for (int extra = 0; extra < 3 && (at[1] & 0xc0) == 0x80; extra++)
        code = code << 6 | (*++at & 0x3fU);
      text_printf(cx, &text, "u%04x", code);
    } else {
      bool valid = is_digit((char)code) || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
      text_char(cx, &text, (char)(valid ? code : '_'));
    }
  }
  const char *name = text_string(&text);
  if (!name[0] || is_digit(name[0]) || has_reserved_start(name))
    return format(cx, "v_%s", name);
  return is_reserved_word(name) ? format(cx, "%s_", name) : name;
}

const char *take_name(Printer *p, const char *wish) {
  wish = intern(p->cx, wish);
  const char *stem = map_get(&p->stems, wish);
  if (!stem)
    map_put(p->cx, &p->stems, wish, stem = intern(p->cx, as_identifier(p->cx, wish)));
  const char *name = stem;
  // Past the first few, searching from the scope's size keeps many equal wishes from taking quadratic time.
  for (int n = 1; map_get(&p->taken, name); n = n == 9 && p->scope.count > n ? p->scope.count : n + 1)
    name = intern(p->cx, format(p->cx, "%s%s%d", stem, stem[strlen(stem) - 1] == '_' ? "" : "_", n));
  map_put(p->cx, &p->taken, name, name);
  PUSH(p->cx, p->scope, name);
  return name;
}

// What the C library and CUDA declare, which a variable may hide but a kernel cannot be called.
static const char LIBRARY_FUNCTIONS[] =
    " abort acosh all any asinh atanh ballot cbrt clock div erfc erfcx erfinv exit exp10 fdim ffs finite "
    "free frexp"
    " gamma hypot ilogb index j0 j1 jn labs ldexp lgamma logb malloc memcmp memmove memset modf nan nearbyint"
    " nextafter norm norm3d normcdf normf puts rand random rcbrt remainder remove rename rindex rnorm "
    "saturate"
    " scalb scalbn select signbit significand sincos system tgamma time y0 y1 yn ";

const char *take_symbol(Printer *p, const char *wish) {
  bool taken = wish[0] && is_listed(LIBRARY_FUNCTIONS, wish, strlen(wish));
  return take_name(p, taken ? format(p->cx, "%s_", wish) : wish);
}

const char *name_object(Printer *p, const void *object, const char *wish) {
  const char *name = take_name(p, wish);
  map_put(p->cx, &p->names, object, name);
  return name;
}

const char *name_of(const Printer *p, const void *object) {
  const char *name = map_get(&p->names, object);
  CHECK(p->cx, name != NULL);
  return name;
}

void leave_scope(Printer *p, int size) {
  for (; p->scope.count > size; p->scope.count--)
    map_put(p->cx, &p->taken, LAST(p->scope), NULL);
}
