"""Kinds of fault that have been reported against tile compilers."""

import numpy as np
import tilelang
import tilelang.language as T
from reference import UNTOUCHED, case


@tilelang.jit
def short_loop():
    Out = T.empty((192,), T.int32)
    with T.Kernel(1, threads=128):
        f = T.alloc_fragment((192,), T.int32)
        for i in T.Parallel(192):
            f[i] = i
        for i in T.Parallel(70):
            f[i] += 1000
        T.copy(f, Out)
    return Out


@case("short_loop")
def _(t):
    i = np.arange(192)
    t.exact("Out", np.where(i < 70, i + 1000, i), "int32")


@tilelang.jit
def rotate():
    Out = T.empty((64,), T.int32)
    with T.Kernel(1, threads=64):
        f = T.alloc_fragment((64,), T.int32)
        for i in T.Parallel(64):
            f[i] = i
        for i in T.Parallel(64):
            Out[i] = f[(i + 5) % 64]
    return Out


@case("rotate")
def _(t):
    t.exact("Out", np.roll(np.arange(64), -5), "int32")


@tilelang.jit
def any_width(X, width):
    X: T.Tensor((width,), T.float32)
    Y = T.empty((width,), T.float32)
    with T.Kernel(1, threads=128):
        f = T.alloc_fragment((width,), T.float32)
        T.copy(X, f)
        for i in T.Parallel(width):
            f[i] *= 2
        T.copy(f, Y)
    return Y


@case("any_width", width=[1, 96, 100, 127, 129, 192, 257, 576])
def _(t, width):
    t.exact("Y", 2 * t.normal("X", width))


@tilelang.jit
def carried_in_vector(X):
    X: T.Tensor((8,), T.float32)
    Out = T.empty((2,), T.float32)
    with T.Kernel(1, threads=1):
        m = T.alloc_local((1,), T.float32)
        s = T.alloc_local((1,), T.float32)
        m[0] = 0
        s[0] = 0
        for i in T.vectorized(8):
            m[0] = T.max(m[0], X[i])
        for i in T.vectorized(8):
            s[0] += X[i]
        Out[0] = m[0]
        Out[1] = s[0]
    return Out


@case("carried_in_vector")
def _(t):
    t.given("X", np.arange(1, 9))
    t.exact("Out", [8, 36])


@tilelang.jit
def neighbour_in_vector(X):
    X: T.Tensor((3, 16), T.float32)
    with T.Kernel(1, threads=1):
        for i in T.vectorized(8):
            X[0, i + 1] = X[0, i] + 1
        for i in T.vectorized(8):
            X[1, i] = X[1, i + 1] * 2
        for i in T.vectorized(8):
            X[2, i + 4] = X[2, i]
            X[2, i] = X[2, i + 5]


@case("neighbour_in_vector")
def _(t):
    x = t.whole("X", (3, 16), high=100)
    for i in range(8):
        x[0, i + 1] = x[0, i] + 1
        x[1, i] = x[1, i + 1] * 2
        x[2, i + 4] = x[2, i]
        x[2, i] = x[2, i + 5]
    t.exact("X", x)


@T.prim_func
def python_division(a: T.int32, b: T.int32, Out: T.Tensor((3,), T.int32)):
    with T.Kernel(1, threads=1):
        Out[0] = a // b
        Out[1] = a % b
        Out[2] = T.ceildiv(a, b)


@case("python_division", run=dict(a=[-7, 7, -8], b=2))
def _(t, a, b):
    t.scalar("a", a)
    t.scalar("b", b)
    t.exact("Out", [a // b, a % b, -(-a // b)], "int32")


@T.prim_func
def far_element(row: T.int32, Big: T.Tensor((50_000, 50_000), T.int8)):
    with T.Kernel(1, threads=32):
        Big[49_999, 7] = 1
        Big[row, 9] = 2
        for i in T.Parallel(16):
            Big[row, 16 + i] = 3


# The tensor is more than WebAssembly's memory can hold.
@case("far_element", ways=("c", "nvcc", "gpu"))
def _(t):
    row = np.full(40, UNTOUCHED)
    row[7], row[9], row[16:32] = 1, 2, 3
    t.scalar("row", 49_999)
    t.exact_window("Big", row, "int8", (50_000, 50_000), start=2_499_950_000)


@T.prim_func
def far_block(Big: T.Tensor((50_000, 50_000), T.int8)):
    with T.Kernel(5, threads=32) as b:
        s = T.alloc_shared((1, 32), T.int8)
        T.fill(s, b)
        T.copy(s, Big[b * 12_499 + 3, 0])


@case("far_block", ways=("c", "nvcc", "gpu"))
def _(t):
    t.exact_window("Big", [4] * 32 + [UNTOUCHED] * 8, "int8", (50_000, 50_000), start=2_499_950_000)


@tilelang.jit
def rebound_name(Flag):
    Flag: T.Tensor((1,), T.int32)
    Out = T.empty((1,), T.int32)
    with T.Kernel(1, threads=32):
        v = 1
        if Flag[0] > 0:
            v = 2
        Out[0] = v
    return Out


@case("rebound_name", run=dict(flag=[0, 1]), refusal="T.alloc_var")
def _(t, flag):
    t.given("Flag", [flag], "int32")
    t.exact("Out", [1 + flag], "int32")


@tilelang.jit
def shared_counter():
    Out = T.empty((128,), T.int32)
    with T.Kernel(1, threads=128):
        tx = T.get_thread_binding()
        counter = T.alloc_shared((1,), T.int32)
        T.clear(counter)
        T.atomic_add(counter[0], 1)
        Out[tx] = counter[0]
    return Out


@case("shared_counter")
def _(t):
    t.exact("Out", np.full(128, 128), "int32")


@tilelang.jit
def barrier_in_branch(X, active):
    X: T.Tensor((128,), T.float32)
    Out = T.empty((128,), T.float32)
    with T.Kernel(1, threads=128):
        tx = T.get_thread_binding()
        s = T.alloc_shared((active,), T.float32)
        if tx < active:
            s[tx] = X[tx]
            Out[tx] = s[(tx + 1) % active]
    return Out


@case("barrier_in_branch", active=[32, 70])
def _(t, active):
    out = np.full(128, float(UNTOUCHED))
    out[:active] = np.roll(t.normal("X", 128)[:active], -1)
    t.exact("Out", out)


@tilelang.jit
def loaded_condition(X, Flag, stages):
    X: T.Tensor((7, 256), T.float32)
    Flag: T.Tensor((7,), T.int32)
    Out = T.empty((256,), T.float32)
    with T.Kernel(1, threads=64):
        tile = T.alloc_shared((256,), T.float32)
        total = T.alloc_fragment((256,), T.float32)
        T.clear(total)
        for k in T.Pipelined(7, num_stages=stages):
            if Flag[k] != 0:
                T.copy(X[k, :], tile)
                for i in T.Parallel(256):
                    total[i] += tile[255 - i]
        T.copy(total, Out)
    return Out


@case("loaded_condition", stages=[0, 1, 2, 3])
def _(t):
    x, flag = t.whole("X", (7, 256)), t.given("Flag", [0, 1, 1, 0, 0, 1, 0], "int32")
    t.exact("Out", (flag @ x)[::-1])


@tilelang.jit
def clamped_count(Left):
    """On a GPU, this is what ptxas miscompiles when it is given `max` and `min`."""
    Left: T.Tensor((8,), T.int32)
    Out = T.empty((2, 8), T.int32)
    with T.Kernel(8, threads=32) as bx:
        rows = T.max(0, T.min(64, Left[bx]))
        capped = T.min(32, Left[7 - bx])
        columns = T.max(capped, 0)
        if rows == 64:
            Out[0, bx] = 1000
        else:
            Out[0, bx] = rows
        if columns == 32:
            Out[1, bx] = 1000
        else:
            Out[1, bx] = columns
    return Out


@case("clamped_count")
def _(t):
    t.given("Left", [-70, -1, 0, 1, 57, 64, 65, 900], "int32")
    t.exact("Out", [[0, 0, 0, 1, 57, 1000, 1000, 1000], [1000, 1000, 1000, 1000, 1, 0, 0, 0]], "int32")
