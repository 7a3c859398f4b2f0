// The `pass_configs` and `compile_flags` of a function. Most only tune TileLang's own compiler.
#include "dsl/tilelang/tilelang.h"

#include <string.h>

// False if the setting means nothing here.
static bool apply_pass_config(Builder *b, const char *key, Value value) {
  Py *py = b->py;
  bool enables = !strcmp(key, "tl.enable_fast_math");
  if (enables || !strcmp(key, "tl.disable_fast_math"))
    b->fast_math = py_truth(py, value) == enables;
  else if (!strcmp(key, "tl.disable_wgmma"))
    b->no_wgmma = py_truth(py, value);
  else if (!strcmp(key, "tl.disable_tma_lower") || !strcmp(key, "tl.disable_warp_specialized"))
    b->no_tma |= py_truth(py, value);
  else if (!strcmp(key, "tl.disable_thread_storage_sync"))
    b->barriers_as_written = py_truth(py, value);
  else if (!strcmp(key, "tl.config_index_bitwidth"))
    b->wide |= py_given(value) && py_to_int(py, value) > 32;
  else if (!strcmp(key, "tir.noalias") || !strcmp(key, "tirx.noalias"))
    b->may_alias |= !py_truth(py, value);
  else
    return false;
  return true;
}

void tl_apply_pass_configs(Builder *b, Span span, Value configs) {
  Py *py = b->py;
  Values keys = py_given(configs) ? py_items(py, configs) : (Values){0};
  for (int i = 0; i < keys.count; i++) {
    const char *key = py_to_string(py, keys.items[i]);
    if (!apply_pass_config(b, key, py_getitem(py, configs, keys.items[i])) && span.line)
      REMARK(b->cx, span, "ignored-hint",
             "the pass setting `%s` only tunes TileLang's compiler, and is ignored", key);
  }
}

void tl_apply_compile_flags(Builder *b, Span span, Value flags) {
  Values items = flags.kind == PY_STR ? (Values){&flags, 1, 1}
                 : py_given(flags)    ? py_items(b->py, flags)
                                      : (Values){0};
  for (int i = 0; i < items.count; i++) {
    const char *flag = py_to_string(b->py, items.items[i]);
    if (strstr(flag, "-use_fast_math"))
      b->fast_math = true;
    else
      REMARK(b->cx, span, "ignored-hint", "`%s` is for the compiler that builds the output: pass it there",
             flag);
  }
}
