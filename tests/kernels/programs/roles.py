"""Hopper's barriers, copies and products, written by hand. Small whole numbers keep every result exact."""

from functools import partial

import numpy as np
import tilelang
import tilelang.language as T
from reference import case

on_hopper = partial(case, arch="sm_90", ways=("thread", "nvcc", "gpu", "sanitizer"))


def product(t, m, n, k):
    return t.whole("A", (m, k), "float16", -2, 2).astype(float) @ t.whole("B", (k, n), "float16", -2, 2)


@tilelang.jit
def ring(A, B, depth, consumers=1, loaders=128, width=32):
    """The last warpgroup fills two stages; the others leave a product in flight as they go on."""
    rows, first = 64 * consumers, 128 * consumers
    A: T.Tensor((rows + 8, depth), T.float16)
    B: T.Tensor((depth, width), T.float16)
    C = T.empty((rows + 8, width), T.float16)
    steps = T.ceildiv(depth, 16)
    with T.Kernel(2, threads=first + 128) as bx:
        a = T.alloc_shared((2, rows, 16), T.float16)
        b = T.alloc_shared((2, 16, width), T.float16)
        out = T.alloc_shared((rows, width), T.float16)
        c = T.alloc_fragment((rows, width), T.float32)
        full = T.alloc_barrier([loaders] * 2)
        empty = T.alloc_barrier([first] * 2)
        tx = T.get_thread_binding()
        T.clear(c)
        if tx >= first:
            T.dec_max_nreg(40)
            if tx < first + loaders:
                for k in T.serial(steps):
                    T.barrier_wait(empty[k % 2], (k // 2 + 1) % 2)
                    T.tma_copy(A[bx * rows, k * 16], a[k % 2, :, :], barrier=full[k % 2])
                    T.tma_copy(B[k * 16, 0], b[k % 2, :, :], barrier=full[k % 2])
                    T.barrier_arrive(full[k % 2])
        else:
            T.inc_max_nreg(232)
            for k in T.serial(steps):
                T.barrier_wait(full[k % 2], k // 2 % 2)
                T.wgmma_gemm(a[k % 2, :, :], b[k % 2, :, :], c)
                T.wait_wgmma(1)
                if k > 0:
                    T.barrier_arrive(empty[(k - 1) % 2])
            T.wait_wgmma(0)
            T.copy(c, out)
            T.tma_copy(out, C[bx * rows, 0])
            T.tma_store_wait()
    return C


@on_hopper("ring", depth=72, loaders=[1, 128])
@on_hopper("ring", depth=80, consumers=2, loaders=32)
@on_hopper("ring", depth=75, width=24)  # rows that the engine cannot take
def _(t, depth, consumers=1, width=32):
    t.exact("C", product(t, 64 * consumers + 8, width, depth), "float16")


@tilelang.jit
def alternating(A, B, numbered):
    """The roles take turns inside one loop, and the whole block stores the result."""
    A: T.Tensor((64, 96), T.float16)
    B: T.Tensor((96, 128), T.float16)
    C = T.empty((64, 128), T.float32)
    with T.Kernel(1, threads=256):
        a = T.alloc_shared((64, 32), T.float16)
        b = T.alloc_shared((32, 128), T.float16)
        out = T.alloc_shared((64, 128), T.float32)
        c = T.alloc_fragment((64, 128), T.float32)
        if numbered:
            T.create_list_of_mbarrier(129, 128)
        full = T.get_mbarrier(0) if numbered else T.alloc_barrier(129)
        empty = 1 if numbered else T.alloc_barrier(128)
        for k in T.Pipelined(3, num_stages=2):
            with T.ws(0):
                T.mbarrier_wait_parity(empty, (k + 1) % 2)
                T.copy(A[0, k * 32], a)
                for half in T.unroll(2):
                    T.tma_copy(B[k * 32, half * 64], b[:, half * 64 : half * 64 + 64], barrier=full)
                if T.get_thread_binding() == 0:
                    T.mbarrier_expect_tx(full, 0)
                    T.mbarrier_arrive_expect_tx(full, 0)
                T.cp_async_barrier_noinc(full)
            with T.ws(1):
                T.mbarrier_wait_parity(full, k % 2)
                T.gemm(a, b, c, clear_accum=k == 0)
                T.mbarrier_arrive(empty)
        with T.ws(1):
            T.copy(c, out)
        T.copy(out, C)
    return C


@on_hopper("alternating", numbered=[False, True])
def _(t):
    t.exact("C", product(t, 64, 128, 96), "float32")


@tilelang.jit
def one_role(A, B, dtype):
    A: T.Tensor((128, 96), dtype)
    B: T.Tensor((32, 96), dtype)
    C = T.empty((128, 32), T.float32)
    with T.Kernel(1, threads=256):
        a = T.alloc_shared((128, 32), dtype)
        b = T.alloc_shared((32, 32), dtype)
        c = T.alloc_fragment((128, 32), T.float32)
        loaded = T.alloc_barrier(256)
        T.clear(c)
        for k in T.serial(3):
            T.tma_copy(A[0, k * 32], a, barrier=loaded)
            T.tma_copy(B[0, k * 32], b, barrier=loaded)
            T.barrier_arrive(loaded)
            T.barrier_wait(loaded, k % 2)
            T.wgmma_gemm(a, b, c, transpose_B=True)
            T.wait_wgmma(0)
        T.copy(c, C)
    return C


@on_hopper("one_role", dtype=["bfloat16", "float32"])
def _(t, dtype):
    a = t.whole("A", (128, 96), dtype, -2, 2).astype(float)
    t.exact("C", a @ t.whole("B", (32, 96), dtype, -2, 2).astype(float).T, "float32")


@tilelang.jit
def relay(A, B):
    """One warpgroup's product, less its rows' maxima, is the other's operand. Named barriers hand it over."""
    A: T.Tensor((64, 32), T.float16)
    B: T.Tensor((32, 32), T.float16)
    C = T.empty((64, 32), T.float32)
    with T.Kernel(1, threads=256):
        a = T.alloc_shared((64, 32), T.float16)
        b = T.alloc_shared((32, 32), T.float16)
        handed = T.alloc_shared((64, 32), T.float16)
        c = T.alloc_fragment((64, 32), T.float32)
        most = T.alloc_fragment((64,), T.float32)
        T.copy(A, a)
        T.copy(B, b)
        if T.get_warp_group_idx() == 0:
            T.clear(c)
            for turn in T.serial(2):
                T.gemm(a, b, c)
                T.reduce_max(c, most, dim=1)
                if turn > 0:
                    T.sync_threads(2, 256)
                for i, j in T.Parallel(64, 32):
                    handed[i, j] = c[i, j] - most[i]
                T.named_barrier_arrive(1, 256)
        else:
            T.clear(c)
            for turn in T.serial(2):
                T.sync_threads(1, 256)
                T.gemm(handed, b, c)
                if turn == 0:
                    T.named_barrier_arrive(2, 256)
            T.copy(c, C)
    return C


@on_hopper("relay")
def _(t):
    a, b = (
        t.whole(name, (rows, 32), "float16", -2, 2).astype(float) for name, rows in (("A", 64), ("B", 32))
    )
    t.exact("C", 3 * (a @ b - np.max(a @ b, axis=1, keepdims=True)) @ b, "float32")


@tilelang.jit(pass_configs={tilelang.PassConfigKey.TL_DISABLE_THREAD_STORAGE_SYNC: True})
def as_written(X, threads):
    """Two warpgroups swap rows, through a bare barrier in each one's branch. A third has nothing to do."""
    X: T.Tensor((2, 128), T.int32)
    Y = T.empty((2, 128), T.int32)
    with T.Kernel(1, threads=threads):
        rows = T.alloc_shared((2, 128), T.int32)
        tx = T.get_thread_binding()
        if tx < 128:
            rows[0, tx] = X[0, tx]
            T.sync_threads()
            Y[0, tx] = rows[1, 127 - tx]
        elif tx < 256:
            rows[1, tx - 128] = 2 * X[1, tx - 128]
            T.sync_threads()
            Y[1, tx - 128] = rows[0, 255 - tx]
    return Y


@on_hopper("as_written", threads=[256, 384])
def _(t, threads):
    t.exact("Y", (t.whole("X", (2, 128), "int32") * [[1], [2]])[::-1, ::-1], "int32")


@tilelang.jit
def unsynchronised(A, B):
    """Without barriers of its own, a kernel runs anywhere."""
    A: T.Tensor((64, 32), T.float16)
    B: T.Tensor((32, 32), T.float16)
    C = T.empty((64, 32), T.float32)
    with T.Kernel(1, threads=256):
        a = T.alloc_shared((64, 32), T.float16)
        b = T.alloc_shared((32, 32), T.float16)
        out = T.alloc_shared((64, 32), T.float32)
        c = T.alloc_fragment((64, 32), T.float32)
        T.copy(A, a)
        T.copy(B, b)
        with T.ws(1):
            T.set_max_nreg(240, 1)
            T.wgmma_gemm(a, b, c, clear_accum=True)
            T.gemm(a, b, c, wg_wait=-1)
            T.warpgroup_wait(0)
            T.copy(c, out)
        T.tma_copy(out, C)
    return C


@case("unsynchronised")
def _(t):
    t.exact("C", 2 * product(t, 64, 32, 32), "float32")


@tilelang.jit
def each_warp(A):
    """Every warp loads its own rows, and waits for those alone."""
    A: T.Tensor((32, 32), T.float32)
    Corners = T.empty((4,), T.float32)
    with T.Kernel(1, threads=128):
        rows = T.alloc_shared((4, 8, 32), T.float32)
        loaded = T.alloc_barrier([32] * 4)
        warp = T.get_warp_idx()
        T.tma_copy(A[warp * 8, 0], rows[warp, :, :], barrier=loaded[warp], leader_scope_threads=32)
        T.barrier_arrive(loaded[warp])
        T.barrier_wait(loaded[warp], 0)
        if T.get_lane_idx() == 5:
            Corners[warp] = rows[warp, 7, 31]
    return Corners


@on_hopper("each_warp")
def _(t):
    t.exact("Corners", t.whole("A", (32, 32), "float32", -99, 99)[7::8, 31], "float32")


@tilelang.jit
def gathered(A, B, Rows, by_intrinsic):
    """A producer picks rows, 16 bytes to a thread."""
    A: T.Tensor((100, 16), T.float16)
    B: T.Tensor((16, 32), T.float16)
    Rows: T.Tensor((3, 64), T.int32)
    C = T.empty((64, 32), T.float32)
    with T.Kernel(1, threads=256):
        a = T.alloc_shared((64, 16), T.float16)
        b = T.alloc_shared((16, 32), T.float16)
        c = T.alloc_fragment((64, 32), T.float32)
        full, empty = T.alloc_barrier(128), T.alloc_barrier(128)
        tx = T.get_thread_binding()
        T.copy(B, b)
        with T.ws(1):
            row, column = (tx - 128) // 2, tx % 2 * 8
            for k in T.serial(3):
                T.barrier_wait(empty, (k + 1) % 2)
                source = T.access_ptr(A[Rows[k, row], column], "r", 8)
                if by_intrinsic:
                    T.ptx_cp_async(T.access_ptr(a[row, column], "w", 8), source, 8)
                else:
                    with T.attr("default", "async_scope", 1):
                        for v in T.vectorized(8):
                            a[row, column + v] = A[Rows[k, row], column + v]
                T.cp_async_barrier_noinc(full)
        with T.ws(0):
            T.clear(c)
            for k in T.serial(3):
                T.barrier_wait(full, k % 2)
                T.gemm(a, b, c)
                T.barrier_arrive(empty)
            T.copy(c, C)
    return C


@on_hopper("gathered", by_intrinsic=[True, False])
def _(t):
    t.exact("C", product(t, 100, 32, 16)[t.whole("Rows", (3, 64), "int32", 0, 99)].sum(axis=0), "float32")


@tilelang.jit
def chain(A):
    """Each of four warps waits for the next, so the last must run first."""
    A: T.Tensor((32,), T.int32)
    B = T.empty((32,), T.int32)
    with T.Kernel(1, threads=128):
        passed = T.alloc_shared((32,), T.int32)
        ready = T.alloc_barrier([32] * 4)
        for warp in (0, 1, 2, 3):
            if T.get_warp_idx() == warp:
                if warp < 3:
                    T.barrier_wait(ready[warp + 1], 0)
                for i in T.Parallel(32):
                    passed[i] = (passed[i] if warp < 3 else A[i]) * 2 + warp
                T.barrier_arrive(ready[warp])
        T.copy(passed, B)
    return B


@on_hopper("chain")
def _(t):
    t.exact("B", t.whole("A", (32,), "int32", -99, 99) * 16 + 34, "int32")
