"""Prints, as JSON, small Triton kernels with their inputs and what NumPy says they must leave in `out`."""

import json
import math
import textwrap
from pathlib import Path

import numpy as np

CASES = []
rng = np.random.default_rng(1)


def case(name, body, expected, before="", grid=1, tolerance=0, **inputs):
    """`out` has the type and size of `expected`, and starts as -7 or, if it has no sign, as 7."""
    expected = np.asarray(expected)
    inputs["out"] = np.full(expected.size, -7 if expected.dtype.kind in "if" else 7, expected.dtype)
    source = "import triton\nimport triton.language as tl\nfrom triton.language.extra import libdevice\n"
    source += textwrap.dedent(before) + f"\n@triton.jit\ndef kernel({', '.join(inputs)}):\n"
    source += "    i = tl.arange(0, 8)\n" + textwrap.indent(textwrap.dedent(body), "    ") + "\n"
    args = {key: signature(value) for key, value in inputs.items()}
    add(name, source, args, inputs, [grid], "out", expected, tolerance)


def example(name, grid, output, expected, tolerance, **inputs):
    """One of the playground's files, whose own launch gives the types."""
    source = (Path(__file__).parents[2] / "public/examples" / name).read_text()
    add(name, source, {}, {**inputs, output: np.full(expected.size, -7)}, grid, output, expected, tolerance)


def add(name, source, args, inputs, grid, output, expected, tolerance):
    inputs = {key: value.ravel().tolist() if np.ndim(value) else value for key, value in inputs.items()}
    options = {"args": args, "inputs": inputs, "grid": grid}
    check = {"output": output, "expected": expected.ravel().tolist(), "tolerance": tolerance}
    CASES.append({"name": name, "source": source, "options": options, **check})


def signature(value):
    if not np.ndim(value):
        return "fp32" if isinstance(value, float) else "i32"
    kind = {"f": "fp", "i": "i", "u": "u"}.get(value.dtype.kind)
    return f"*{kind}{8 * value.itemsize}" if kind else "*i1"


def typed(dtype):
    return lambda values: np.asarray(values).astype(dtype)


i8, u8, i32, u32, i64, f16, f32 = map(typed, ("i1", "u1", "i4", "u4", "i8", "f2", "f4"))


def whole(*shape):
    return rng.integers(-4, 5, shape)


def mapped(name, expression, expected, x, **options):
    """An expression of `v`, the eight elements of `x`."""
    case(name, f"v = tl.load(x + i)\ntl.store(out + i, {expression})", expected, x=x, **options)


EIGHT = np.arange(8)
SIGNED = i32([-7, 7, -8, 3, 0, -1, 100, -100])
REAL = f32([-2.5, -1, -0.5, 0.25, 0.5, 1.5, 2, 3.75])
GRID = "m = tl.arange(0, 4)[:, None] * 8 + i[None, :]\nv = tl.load(x + m)\n"
TILE = i32(rng.permutation(32).reshape(4, 8) - 10)

# ---- Arithmetic and promotion ----

mapped(
    "tensors divide towards zero",
    "v // 2 * 10 + v % 2",
    i32(np.trunc(SIGNED / 2) * 10 + np.fmod(SIGNED, 2)),
    SIGNED,
)
case(
    "constexprs divide as in Python, and assigned numbers as tensors",
    """
    A: tl.constexpr = -7
    a = -7
    tl.store(out, A // 2)
    tl.store(out + 1, A % 2)
    tl.store(out + 2, a // 2)
    tl.store(out + 3, a % 2)
    """,
    i32([-4, 1, -3, -1]),
)
mapped("integers divide to float32", "v / 4", f32(SIGNED / 4), SIGNED)
mapped("a literal takes the tensor's type", "v + 100", i32(i8(SIGNED) + np.int8(100)), i8(SIGNED))
mapped("a float literal keeps float16", "v * 0.1", f32(f16(REAL) * np.float16(0.1)), f16(REAL))
mapped("float16 divides in float32", "v / 3", REAL / np.float32(3), f16(REAL))
mapped("unsigned wins at equal width", "v < i.to(tl.uint32)", i32(u32(SIGNED) < EIGHT), SIGNED)
mapped("signed shifts keep the sign", "(v >> 1) + (v << 2)", (SIGNED >> 1) + (SIGNED << 2), SIGNED)
mapped("unsigned shifts do not", "v.to(tl.uint32) >> 28", u32(SIGNED) >> 28, SIGNED)
mapped("unsigned widens with zeros", "v.to(tl.uint8).to(tl.int64)", i64(u8(SIGNED)), SIGNED)
mapped("bitwise operators", "(~v & 12 | 1) ^ -v", (~SIGNED & 12 | 1) ^ -SIGNED, SIGNED)
mapped(
    "bools",
    "((v > 0) & ~(v > 5)) * 2 + (v == 0)",
    i32(((SIGNED > 0) & (SIGNED <= 5)) * 2 + (SIGNED == 0)),
    SIGNED,
)
mapped("floats convert towards zero", "v.to(tl.int32) * 2 + v.to(tl.int1)", i32(np.trunc(REAL) * 2 + 1), REAL)
mapped("bitcast", "v.to(tl.int32, bitcast=True)", REAL.view("i4"), REAL)
mapped("float remainder", "v % 2", np.fmod(REAL, 2), REAL)
mapped("umulhi", "tl.umulhi(v, v)", u32(u32(SIGNED).astype("u8") ** 2 >> 32), u32(SIGNED))
mapped(
    "minimum, maximum and clamp",
    "tl.minimum(v, 1) + tl.maximum(v, 0) + tl.clamp(v, -1, 1)",
    f32(np.minimum(REAL, 1) + np.maximum(REAL, 0) + REAL.clip(-1, 1)),
    REAL,
)
mapped("where promotes", "tl.where(v > 0, v, 0.5)", f32(np.where(SIGNED > 0, SIGNED, 0.5)), SIGNED)
mapped(
    "a NaN loses unless it is to propagate",
    "tl.maximum(tl.sqrt(v), 9.0) + (tl.maximum(tl.sqrt(v), 9.0, propagate_nan=tl.PropagateNan.ALL) != 9)",
    f32(9 + (REAL < 0)),
    REAL,
)
case(
    "Python's min, max and cdiv on scalars",
    "tl.store(out, min(n, 3, 9) * 100 + max(n, 7) * 10 + tl.cdiv(n, 2))",
    i32([373]),
    n=5,
)

POSITIVE = np.abs(REAL) / 4
for name in "exp exp2 log log2 sin cos sqrt floor ceil abs".split():
    mapped(name, f"tl.{name}(v)", getattr(np, name)(POSITIVE), POSITIVE, tolerance=1e-6)
mapped(
    "erf, rsqrt and fma",
    "tl.fma(tl.erf(v), tl.rsqrt(v), 2.0)",
    f32([math.erf(v) / math.sqrt(v) + 2 for v in POSITIVE]),
    POSITIVE,
    tolerance=1e-6,
)
mapped("sigmoid", "v.sigmoid()", 1 / (1 + np.exp(-REAL)), REAL, tolerance=1e-6)
for name, reference in {"asin": np.arcsin, "tanh": np.tanh, "log1p": np.log1p, "fast_expf": np.exp}.items():
    mapped(f"libdevice.{name}", f"libdevice.{name}(v)", reference(POSITIVE), POSITIVE, tolerance=1e-6)
mapped(
    "libdevice of two, and of integers",
    "libdevice.pow(v, 2.0) + libdevice.popc(i) + libdevice.isnan(v)",
    f32(REAL**2 + [k.bit_count() for k in range(8)]),
    REAL,
    tolerance=1e-6,
)

# ---- Memory ----

case(
    "a mask that ends inside a vector",
    "at = tl.arange(0, 1024)\ntl.store(out + at, at, mask=at < n)",
    f32([*range(1021), -7, -7, -7]),
    n=1021,
)
case(
    "masked lanes read `other` and no memory",
    "tl.store(out + i, tl.load(x + i, mask=i < 3, other=-1))",
    f32([1, 2, 3, -1, -1, -1, -1, -1]),
    x=f32([1, 2, 3]),
)
case("pointers move back", "tl.store(7 + out - i, tl.load(x + i))", SIGNED[::-1], x=SIGNED)
mapped("bools in memory", "~v", ~(SIGNED > 0), SIGNED > 0)
case(
    "atomics",
    """
    v = tl.load(x + i)
    tl.atomic_add(out + i * 0, v)
    tl.atomic_max(out + 1 + i * 0, v, mask=v < 50)
    tl.atomic_min(out + 2 + i * 0, v, sem="relaxed")
    tl.atomic_xor(out + 3, 5)
    tl.store(out + 5, tl.atomic_xchg(out + 4, 9) + 1)
    tl.atomic_cas(out + 6, -7, 1)
    tl.atomic_cas(out + 7, 0, 1)
    """,
    i32([SIGNED.sum() - 7, 7, -100, -7 ^ 5, 9, -6, 1, -7]),
    x=SIGNED,
)
case(
    "atomic maximum of negative floats",
    "tl.atomic_max(out + i * 0, tl.load(x + i) - 5)",
    f32([-1.25]),
    x=REAL,
)
MATRIX = f32(whole(5, 12))
case(
    "block pointers are checked at the edges, and advance through a loop",
    """
    p = tl.make_block_ptr(x, (5, n), (n, 1), (0, 0), (8, 8), (1, 0))
    total = tl.zeros((8, 8), p.dtype.element_ty)
    for _ in range(0, n, 8):
        total += tl.load(p, boundary_check=(0, 1), padding_option="zero")
        p = tl.advance(p, (0, 8))
    tl.store(tl.make_block_ptr(out, (5, 8), (8, 1), (0, 0), (8, 8), (1, 0)), total, boundary_check=(0,))
    """,
    np.pad(MATRIX, ((0, 0), (0, 4))).reshape(5, 2, 8).sum(1),
    x=MATRIX,
    n=12,
)
case(
    "descriptors pad and clip",
    """
    source = tl.make_tensor_descriptor(x, [5, 12], [12, 1], [8, 8])
    target = tl.make_tensor_descriptor(out, [4, 8], [8, 1], source.block_shape)
    target.store([0, 0], fetch(source, 2, 8))
    """,
    np.pad(MATRIX[2:, 8:], ((0, 1), (0, 4))),
    before="@triton.jit\ndef fetch(d, row, column):\n    return d.load([row, column])",
    x=MATRIX,
)
case(
    "a descriptor adds",
    "tl.make_tensor_descriptor(out, [6], [1], [8]).atomic_add([0], i)",
    i32([-7, -6, -5, -4, -3, -2, -7, -7]),
)

# ---- Shapes ----


def reshaped(name, expression, expected):
    """An expression of `v`, a 4 by 8 tile, whose result is stored in row-major order."""
    body = f"r = {expression}\ntl.store(out + tl.arange(0, r.numel), tl.ravel(r))"
    case(name, GRID + body, i32(expected), x=TILE)


reshaped("transpose", "v.T + tl.trans(v)", 2 * TILE.T)
reshaped("permute", "tl.permute(v.reshape(2, 4, 4), (2, 0, 1))", TILE.reshape(2, 4, 4).transpose(2, 0, 1))
reshaped(
    "broadcasting adds leading axes",
    "v[:, None, :] + i + tl.arange(0, 2)[:, None]",
    TILE[:, None] + EIGHT + [[0], [1]],
)
reshaped(
    "expand_dims and broadcast_to",
    "tl.broadcast_to(tl.expand_dims(i, (0, -1)), (2, 8, 2))",
    np.broadcast_to(EIGHT[:, None], (2, 8, 2)),
)
reshaped("join", "tl.join(v, -v)", np.stack([TILE, -TILE], -1))
reshaped("split", "tl.split(v.reshape([4, 4, 2]))[1]", TILE[:, 1::2])
reshaped("interleave", "tl.interleave(i, i * 10)", np.stack([EIGHT, EIGHT * 10], -1))
reshaped("cat", "tl.cat(v, -v, dim=1)", np.concatenate([TILE, -TILE], 1))
reshaped("full and zeros_like", "tl.full((4, 1), 3, tl.int8) + tl.zeros_like(v)", np.full((4, 8), 3))
reshaped("gather", "tl.gather(v, m * 3 % 8, 1)", TILE[:, EIGHT * 3 % 8])
reshaped("flip", "tl.flip(v, 0)", TILE[::-1])
reshaped("sort", "tl.sort(v)", np.sort(TILE))
reshaped("sort descending", "tl.sort(v // 4, descending=True)", np.sort(np.trunc(TILE / 4))[:, ::-1])
mapped("bitonic_merge", "tl.bitonic_merge(v)", f32(range(8)), f32([1, 4, 6, 7, 5, 3, 2, 0]))
mapped(
    "libdevice.ffs",
    "libdevice.ffs(v)",
    i32([0, 1, 2, 1, 3, 4, 1, 32]),
    i32([0, 1, 2, 3, 12, 40, -1, -(2**31)]),
)
mapped(
    "libdevice's bits and extremes",
    "tl.libdevice.float_as_int(tl.math.max(libdevice.int_as_float(v), 1.5))",
    np.maximum(f32(range(8)), f32(1.5)).view("i4"),
    f32(range(8)).view("i4"),
)
mapped(
    "names outside the reference",
    "v + tl.standard._log2(v.shape[0]) + tl.core.CONSTEXPR_0 + 10 * tl.target_info.cuda_capability_geq(8)",
    i32(range(13, 21)),
    i32(range(8)),
)
reshaped("topk", "tl.topk(v, 2)", np.sort(TILE)[:, :-3:-1])

# ---- Reductions and scans ----

reshaped("sum", "tl.sum(v, 0) + tl.sum(v)", TILE.sum(0) + TILE.sum())
reshaped(
    "keep_dims",
    "v - v.max(1, keep_dims=True) + tl.min(v, keep_dims=True)",
    TILE - TILE.max(1, keepdims=True) + TILE.min(),
)
reshaped("argmax takes the first", "tl.argmax(v % 3, 1)", np.fmod(TILE, 3).argmax(1))
reshaped("argmin", "tl.argmin(v, axis=-2)", TILE.argmin(0))
reshaped(
    "max with indices",
    "tl.join(*tl.max(v, 1, return_indices=True))",
    np.stack([TILE.max(1), TILE.argmax(1)], -1),
)
reshaped("xor_sum", "tl.xor_sum(v, 1)", np.bitwise_xor.reduce(TILE, 1))
reshaped("cumsum in reverse", "tl.cumsum(v, 1, reverse=True)", TILE[:, ::-1].cumsum(1)[:, ::-1])
reshaped("cumprod", "tl.cumprod(v, 0)", TILE.cumprod(0))
reshaped("histogram", "tl.histogram(tl.ravel(v & 3), 4)", np.bincount(TILE.ravel() & 3))
mapped("cumsum of bools widens", "tl.cumsum(v == v)", i32(EIGHT + 1), SIGNED)
mapped(
    "cumsum of bfloat16 rounds once",
    "tl.cumsum(v.to(tl.bfloat16)).to(tl.int32)",
    i32([256, 256, 258, 260, 260, 260, 262, 264]),
    i32([256] + [1] * 7),
)
mapped("sums of int8 widen", "tl.sum(v) + i * 0", i32([800] * 8), i8([100] * 8))
mapped("softmax", "tl.softmax(v)", np.exp(REAL) / np.exp(REAL).sum(), REAL, tolerance=1e-6)
case(
    "an axis of size 1",
    """
    at = tl.arange(0, 32)
    v = tl.load(x + at[:, None])
    tl.store(out + at, tl.sum(v, 1))
    tl.store(out + 32 + tl.arange(0, 1), tl.sum(v, 0))
    """,
    i32([*TILE.ravel(), TILE.sum()]),
    x=TILE,
)
FACTORS = i32([2, -1, 3, 1, -2, 1, 2, -1])
case(
    "a scan of pairs whose combiner does not commute",
    "_, h = tl.associative_scan((tl.load(x + i), i), 0, compose)\ntl.store(out + i, h)",
    i32([sum(j * FACTORS[j + 1 : k + 1].prod() for j in range(k + 1)) for k in range(8)]),
    before="@triton.jit\ndef compose(a1, b1, a2, b2):\n    return a1 * a2, b1 * a2 + b2",
    x=FACTORS,
)
case(
    "a combiner with a branch",
    "tl.store(out, tl.reduce(tl.load(x + i), 0, larger))",
    f32([3.75]),
    before="@triton.jit\ndef larger(a, b):\n    if tl.abs(a) > tl.abs(b):\n        return a\n    return b",
    x=REAL,
)

# ---- Products ----

SQUARE = "k = tl.arange(0, 32)\nm = k[:, None] * 32 + k[None, :]\n"
A, B = whole(32, 32), whole(32, 32)
for convert, result in (f16, f32), (f32, f32), (i8, i32):
    case(
        f"dot of {convert(A).dtype}",
        SQUARE + "a, b = tl.load(x + m), tl.load(y + m)\ntl.store(out + m, tl.dot(a, b.T, tl.dot(a, b)))",
        result(A @ B + A @ B.T),
        x=convert(A),
        y=convert(B),
    )
case(
    "a batch of products",
    SQUARE + "a = tl.load(x + m).reshape(2, 2, 16, 16)\ntl.store(out + m, tl.dot(a, a).reshape(32, 32))",
    f32(A.reshape(4, 16, 16) @ A.reshape(4, 16, 16)),
    x=f16(A),
)

# ---- Control flow ----

for options in "", ", flatten=True":
    case(
        f"a loop that runs no times{options}",
        f"""
        for j in tl.range(4{options}):
            count = 0
            for _ in range(n):
                count += 1
            tl.store(out + j, count)
        """,
        i32([0] * 4),
        n=0,
    )
case(
    "a loop that counts down",
    "s = 0\nfor j in range(n, 1, -3):\n    s = s * 100 + j\ntl.store(out, s)",
    i32([90603]),
    n=9,
)
case(
    "variables that swap in a loop",
    "a, b = i, i * 0 + 1\nfor _ in range(n):\n    a, b = b, a + b\ntl.store(out + i, a)",
    i32(3 * EIGHT + 5),
    n=5,
)
case(
    "a tuple goes round a loop",
    "s = (i, 1)\nfor j in range(n):\n    s = (s[0] + s[1], s[1] * 2)\ntl.store(out + i, s[0])",
    i32(EIGHT + 7),
    n=3,
)
case(
    "a variable that only a dead branch assigns",
    "a = i * 2\nfor j in range(n):\n    if False:\n        a = a + 1\n    tl.store(out + i, a + j)",
    i32(EIGHT * 2 + 2),
    n=3,
)
case(
    "while",
    """
    steps = 0
    while n != 1 and steps < 1000:
        if n % 2 == 0:
            n //= 2
        else:
            n = 3 * n + 1
        steps += 1
    tl.store(out, steps)
    """,
    i32([111]),
    n=27,
)
case(
    "static_range gives constexprs",
    "for j in tl.static_range(1, 4):\n    tl.store(out + j - 1, tl.sum(tl.arange(0, 2**j)))",
    i32([1, 6, 28]),
)
case(
    "branches merge what they assign",
    """
    pid = tl.program_id(0)
    a = 5
    if pid == 0:
        b = i
    elif pid == 1 or not pid < 3:
        a, b = 6, -i
    else:
        b = i * i
    tl.store(out + pid * 8 + i, a + b + (100 if pid > 2 else tl.num_programs(0)))
    """,
    i32([9 + EIGHT, 10 - EIGHT, 9 + EIGHT**2, 106 - EIGHT]),
    grid=4,
)
case(
    "early returns",
    """
    pid = tl.program_id(0)
    if pid == 0:
        return
    a = 1
    if pid < 4:
        if pid == 2:
            return
        a = 2
    tl.store(out + pid, a)
    """,
    i32([-7, 2, -7, 2, 1]),
    grid=5,
)
case(
    "a helper that returns on every side",
    "pid = tl.program_id(0)\ntl.store(out + pid, sign(pid - 1))",
    i32([-1, 0, 1]),
    before="""
    @triton.jit
    def sign(v):
        if v < 0:
            return -1
        elif v > 0:
            return 1
        else:
            return 0
    """,
    grid=3,
)
case(
    "helpers take constexprs, functions, None and defaults",
    "tl.store(out + i, twice(power, i, None) + power(i, N=3) + tl.sum(tl.arange(0, size(2))))",
    i32(EIGHT**4 + EIGHT**3 + 6),
    before="""
    BASE = tl.constexpr(2)

    @triton.jit
    def power(v, N: tl.constexpr = BASE):
        if N == 1:
            return v
        else:
            return v * power(v, N - 1)

    @triton.jit
    def twice(f: tl.constexpr, v, bias):
        r = f(f(v))
        if bias is not None:
            r += bias
        return r

    @triton.constexpr_function
    def size(n):
        total = 1
        for _ in range(n):
            total *= 2
        return total
    """,
)
case(
    "named tuples hold tensors",
    "p = shift(Pair(i, 3))\ntl.store(out + i, p.first * p.second)",
    i32((EIGHT + 1) * 3),
    before="""
    import collections
    Pair = collections.namedtuple("Pair", "first second")

    @triton.jit
    def shift(p):
        return Pair(p.first + 1, p.second)
    """,
)
case(
    "swizzle2d",
    "r, c = tl.swizzle2d(i // 2, i % 2, 4, 2, 3)\ntl.store(out + i, r * 10 + c)",
    i32([0, 10, 20, 1, 11, 21, 30, 31]),
)

# ---- Random numbers ----


def philox(seed, counter):
    a, b, c, d = counter & 0xFFFFFFFF, counter >> 32, 0, 0
    for step in range(10):
        low, high = (seed + step * 0x9E3779B9) % 2**32, ((seed >> 32) + step * 0xBB67AE85) % 2**32
        left, right = divmod(c * 0xCD9E8D57, 2**32), divmod(a * 0xD2511F53, 2**32)
        a, b, c, d = left[0] ^ b ^ low, left[1], right[0] ^ d ^ high, right[1]
    return a, b, c, d


def uniform(bits):
    number = u32(bits).view("i4")
    return f32(np.where(number < 0, ~number, number)) * np.float32(2**-31 - 2**-55)


case(
    "Philox's published answer for zeros",
    "words = tl.randint4x(0, n)\nfor j in tl.static_range(4):\n    tl.store(out + j, words[j])",
    u32([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    n=0,
)
case(
    "randint of a negative seed and wide offsets",
    "tl.store(out + i, tl.randint(n, i.to(tl.int64) << 31))",
    u32([philox(-5, k << 31)[0] for k in range(8)]),
    n=-5,
)
U = uniform([philox(123, k) for k in range(8)]).T
case("rand", "tl.store(out + i, tl.rand(n, i))", U[0], n=123)
case(
    "randn",
    "tl.store(out + i, tl.randn(n, i))",
    f32(np.sqrt(-2 * np.log(U[0])) * np.cos(2 * np.pi * U[1])),
    tolerance=1e-5,
    n=123,
)

A, B = whole(2, 8, 8)
case(
    "a product of transposes, as Triton 2.0 wrote it",
    """
    at = i[:, None] * 8 + i[None, :]
    tl.store(out + at, tl.dot(tl.load(a + at), tl.load(b + at), trans_a=True, trans_b=True))
    """,
    f32(A.T @ B.T),
    a=f32(A),
    b=f32(B),
)

V = whole(8)
HALF = V[np.arange(8) // 2]
case(
    "a branch updates a tensor in place only where nothing else needs it",
    """
    a, b, c = tl.load(x + i), tl.load(x + 7 - i), tl.load(x + i // 2)
    later = c + 1
    for turn in range(n):
        if turn != 1:
            a, b = b + tl.flip(a), a
    if n > 2:
        c *= 2
    tl.store(out + i, a + 10 * b + 100 * c + 1000 * later)
    """,
    i32(3 * V + 20 * V[::-1] + 200 * HALF + 1000 * (HALF + 1)),
    x=i32(V),
    n=3,
)

E2M1 = np.array([sign * size for sign in (1, -1) for size in (0, 0.5, 1, 1.5, 2, 3, 4, 6)])
A, B, C = rng.integers(0, 16, (16, 64)), whole(64, 16), rng.integers(0, 16, (64, 16))
SA, SB = rng.integers(125, 130, (16, 2)), rng.choice([0.5, 1.5, 2], (16, 4))
case(
    "microscaled products",
    """
    r = tl.arange(0, 16)
    ta = tl.load(a + r[:, None] * 32 + tl.arange(0, 32)[None, :])
    tb = tl.load(b + tl.arange(0, 64)[:, None] * 16 + r[None, :]).to(tl.float8e5)
    tc = tl.load(c + tl.arange(0, 64)[:, None] * 8 + i[None, :])
    scale_a = tl.load(sa + r[:, None] * 2 + tl.arange(0, 2)[None, :])
    scale_c = tl.load(sc + r[:, None] * 4 + tl.arange(0, 4)[None, :]).to(tl.float8e4nv)
    total = tl.dot_scaled(ta, scale_a, "e2m1", tb, None, "e5m2")
    total = tl.dot_scaled(ta, None, "e2m1", tc, scale_c, "e2m1", total, rhs_k_pack=False)
    tl.store(out + r[:, None] * 16 + r[None, :], total)
    """,
    f32((E2M1[A] * 2.0 ** (SA - 127).repeat(32, 1)) @ B + E2M1[A] @ (E2M1[C] * SB.repeat(16, 1).T)),
    a=u8(A[:, ::2] + 16 * A[:, 1::2]),
    b=f32(B),
    c=u8(C[:, ::2] + 16 * C[:, 1::2]),
    sa=u8(SA),
    sc=f32(SB),
)

# ---- The examples ----


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


X, Y = whole(2, 1030)
example("triton_add.py", [2], "total", X + Y, 0, x=X, y=Y, n=1030)
X = whole(2, 300)
example("triton_softmax.py", [2], "out", softmax(X), 1e-6, x=X, n=300)
example("triton_calls.py", [2], "out", (X - X.mean(1)[:, None]) / X.std(1)[:, None], 1e-5, x=X, n=300)
for m, n, k in (9, 16, 40), (5, 7, 33):
    A, B = whole(m, k), whole(k, n)
    example("triton_matmul.py", [1], "c", A @ B, 0, a=A, b=B, m=m, n=n, k=k)
Q, K, V = whole(3, 70, 64)
WEIGHTS = softmax(np.where(np.tri(70), Q @ K.T / 64, -np.inf))
example("triton_attention.py", [2], "out", WEIGHTS @ V, 3e-3, q=Q, k=K, v=V, length=70, scale=1 / 64)

print(json.dumps(CASES))
