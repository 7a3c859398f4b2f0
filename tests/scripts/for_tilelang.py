"""A `tilelang` package whose kernels are tilec's, so that a script's own checks judge tilec's results."""

import ast
import functools
import inspect
import re
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from compiled import Param, Program, Toolchain, extent, solve_sizes
from findings import Findings
from symbols import DType, Importer, Symbol, call_text, dtype, spell

toolchain: Toolchain
findings: Findings

LATENCY = 1.0  # nothing is timed


def torch_type(param: Param) -> Any:
    return getattr(torch, param["dtype"])


class Kernel:
    """`outputs` are the positions or the names of the parameters that a call allocates and returns."""

    latency = ref_latency = LATENCY

    def __init__(self, file: str, request: dict[str, Any], outputs: Any) -> None:
        self.file, self.request = file, request
        self.outputs = [outputs] if isinstance(outputs, int) else list(outputs or [])
        self.config: dict[str, Any] = {}
        self.kernel = self

    @functools.cached_property
    def program(self) -> Program:
        return toolchain.compile(self.file, **self.request)

    def split(self, declared: int) -> tuple[list[Param], list[Param]]:
        """Of the first `declared` parameters, those that a call passes and those that it gets back."""
        params = self.program.params[:declared]
        named = {param["name"]: param for param in self.program.params}
        outputs = [params[at] if isinstance(at, int) else named[at] for at in self.outputs]
        return [param for param in params if param not in outputs], outputs

    def __call__(self, *args: Any) -> Any:
        args = tuple(arg for arg in args if arg is not None or len(args) <= len(self.program.params))
        inputs, outputs = self.split(len(args) + sum(isinstance(at, int) for at in self.outputs))
        return self.run({param["name"]: arg for param, arg in zip(inputs, args, strict=True)}, outputs)

    def run(self, values: dict[str, Any], outputs: list[Param]) -> Any:
        solve_sizes(self.program.params, values)
        for param in self.program.params:
            if param["pointer"] and param["name"] not in values:
                shape = [extent(size, values) for size in param["shape"]]
                values[param["name"]] = torch.zeros(shape, dtype=torch_type(param), device="cuda")
        # What is left are the sizes of tensors that were passed as None.
        self.program.launch({param["name"]: 0 for param in self.program.params} | values)
        findings.add("launch", file=self.file, kernel=self.program.name)
        results = [values[param["name"]] for param in outputs]
        return results[0] if len(results) == 1 else results or None

    def get_kernel_source(self, *_: Any, **__: Any) -> str:
        return f"// {len(self.program.code)} characters"

    def get_profiler(self, tensor_supply_type: Any = None) -> "Profiler":
        return Profiler(self)


class Profiler:
    def __init__(self, kernel: Kernel) -> None:
        self.func = kernel

    def _get_inputs(self, **_: Any) -> list[Any]:
        tree = ast.parse(Path(self.func.file).read_text())
        named = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        params = list(enumerate(self.func.program.params))
        declared = max(at + 1 for at, param in params if param["pointer"] and param["name"] in named)
        return [random_tensor(param) for param in self.func.split(declared)[0]]

    def results(self, reference: Callable[..., Any], inputs: list[Any] | None) -> list[list[Any]]:
        inputs = inputs or self._get_inputs()
        expected = reference(*inputs)
        return [
            [side] if torch.is_tensor(side) else list(side or []) for side in (self.func(*inputs), expected)
        ]

    def assert_allclose(self, reference_program: Any, input_tensors: Any = None, **bounds: Any) -> None:
        for ours, theirs in zip(*self.results(reference_program, input_tensors), strict=True):
            if ours is not None and theirs is not None:
                assert_close(ours, theirs, **{"max_mismatched_ratio": 0.01, **bounds})

    def manual_assert_close(
        self, reference: Any, input_tensors: Any = None, manual_check_prog: Any = None
    ) -> None:
        manual_check_prog(*self.results(reference, input_tensors))

    def run_once(self) -> Any:
        return self.func(*self._get_inputs())

    def do_bench(self, *_: Any, **__: Any) -> float:
        return LATENCY


def random_tensor(param: Param) -> Any:
    kind = torch_type(param)
    if kind.is_floating_point:
        return torch.empty(param["shape"], device="cuda").uniform_(-1, 1).to(kind)
    return torch.randint(-2 if kind.is_signed else 0, 2 + kind.is_signed, param["shape"], device="cuda").to(
        kind
    )


def assert_close(
    ours: Any,
    theirs: Any,
    rtol: float = 1e-2,
    atol: float = 1e-2,
    max_mismatched_ratio: float = 1e-3,
    **_: Any,
) -> None:
    close = torch.isclose(ours.double(), theirs.to(ours.device).double(), rtol, atol, equal_nan=True)
    wrong = 1 - float(close.double().mean())
    findings.add("check", passed=wrong <= max_mismatched_ratio, wrong=wrong)
    assert wrong <= max_mismatched_ratio, f"{wrong:.2%} of the elements differ"


def eager_outputs(function: Callable[..., Any]) -> list[str] | None:
    """The names that an eager function returns; None for a factory."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(definition, ast.FunctionDef)
    own = [node for top in definition.body if not isinstance(top, ast.FunctionDef) for node in ast.walk(top)]
    if not any(
        isinstance(node, ast.AnnAssign) and "T." in ast.unparse(node.annotation) for node in own
    ) and not any(isinstance(node, ast.With) for node in definition.body):
        return None
    returned = [ast.unparse(node.value) for node in own if isinstance(node, ast.Return) and node.value]
    return re.findall(r"\w+", returned[-1]) if returned else []


def full_name(function: Callable[..., Any]) -> str:
    lines, first = inspect.getsourcelines(function)
    line = first + next(at for at, text in enumerate(lines) if text.lstrip().startswith("def "))
    return f"{function.__qualname__.replace('.<locals>', '')}:{line}"


def by_arguments(frame: Any, name: str, args: dict[str, Any]) -> dict[str, Any]:
    """The request for a kernel that no call at the top level can reach."""
    if frame.f_code.co_name != "<module>":
        info = inspect.getargvalues(frame)
        args = {name: info.locals.get(name) for name in info.args if name != "self"} | args
    return {"kernel": name, "args": {name: spell(value) for name, value in args.items()}}


class Jit:
    def __init__(self, function: Callable[..., Any], out_idx: Any) -> None:
        self.function = function = inspect.unwrap(function)
        self.file, self.__name__ = function.__code__.co_filename, function.__name__
        self.signature = inspect.signature(function)
        self.eager = eager_outputs(function)
        self.outputs = out_idx if self.eager is None else self.eager
        frame = sys._getframe()
        while frame.f_code.co_filename != self.file and frame.f_back:
            frame = frame.f_back
        self.enclosing = frame if "<locals>" in function.__qualname__ else None
        self.kernels: dict[str, Kernel] = {}

    def kernel(self, method: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> Kernel:
        call = call_text(self.__name__ + method, args, keywords)
        request: dict[str, Any] = {"call": call}
        if self.enclosing:
            given = dict(zip(self.signature.parameters, args, strict=False)) | keywords
            request = by_arguments(self.enclosing, full_name(self.function), given)
        return self.kernels.setdefault(call, Kernel(self.file, request, self.outputs))

    def compile(self, *args: Any, **keywords: Any) -> Kernel:
        return self.kernel(".compile", args, keywords)

    def get_kernel_source(self, *args: Any, **keywords: Any) -> str:
        return self.compile(*args, **keywords).get_kernel_source()

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        kernel = self.kernel("", args, keywords)
        if self.eager is None:
            return kernel
        bound = self.signature.bind_partial(*args, **keywords)
        bound.apply_defaults()
        return kernel.run(dict(bound.arguments), kernel.split(0)[1])


def jit(function: Any = None, out_idx: Any = None, **_: Any) -> Any:
    if callable(function):
        return Jit(function, out_idx)
    return lambda decorated: Jit(decorated, out_idx if function is None else function)


def prim_func(function: Any) -> SimpleNamespace:
    frame = sys._getframe(1)
    return SimpleNamespace(
        file=frame.f_code.co_filename, request=by_arguments(frame, full_name(function), {})
    )


def compile_function(func: SimpleNamespace, out_idx: Any = None, **_: Any) -> Kernel:
    return Kernel(func.file, func.request, out_idx)


def unchanged(*args: Any, **_: Any) -> Any:
    """A decorator, with or without arguments, that does nothing."""
    return args[0] if args and (isinstance(args[0], Jit) or inspect.isfunction(args[0])) else unchanged


def watch_comparisons() -> None:
    """Notes each comparison that a script makes with PyTorch."""

    def watched(compare: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **keywords: Any) -> Any:
            passed = False
            try:
                result = compare(*args, **keywords)
                passed = result is not False
                return result
            finally:
                findings.add("check", passed=passed)

        return call

    for owner, name in ((torch.testing, "assert_close"), (torch, "allclose"), (torch, "equal")):
        setattr(owner, name, watched(getattr(owner, name)))


def install(tools: Toolchain, notes: Findings) -> None:
    global toolchain, findings
    toolchain, findings = tools, notes
    watch_comparisons()

    types = {name: DType(name) for name, value in vars(torch).items() if isinstance(value, torch.dtype)}
    types |= {"float": DType("float32"), "half": DType("float16"), "int": DType("int32")}
    arithmetic = {
        "cdiv": lambda a, b: -(-a // b),
        "next_power_of_2": lambda n: 1 << (n - 1).bit_length(),
    }
    tuning = {"autotune": unchanged, "set_autotune_inputs": lambda *_: torch.enable_grad()}
    needs = ["cuda", *(f"cuda_compute_version{how}" for how in ("", "_eq", "_ge", "_gt", "_le", "_lt"))]
    Importer(
        {
            "tilelang": {"jit": jit, "compile": compile_function, "DataType": dtype, **arithmetic, **tuning},
            "tilelang.math": arithmetic,
            "tilelang.language": {
                **types,
                "dtype": dtype,
                "prim_func": prim_func,
                "ceildiv": lambda a, b: -(-a // b) if isinstance(a, int) else Symbol("T.ceildiv")(a, b),
            },
            "tilelang.language.fp8": {
                "determine_fp8_type": lambda kind="e4m3": DType("float8_" + kind.replace("m3", "m3fn")),
                "determine_torch_fp8_type": lambda kind="e4m3": getattr(
                    torch, "float8_" + kind.replace("m3", "m3fn")
                ),
            },
            "tilelang.contrib.nvcc": {
                "get_target_compute_version": lambda: "{}.{}".format(*torch.cuda.get_device_capability())
            },
            "tilelang.autotuner": tuning,
            "tilelang.profiler": {"do_bench": lambda *_, **__: LATENCY},
            "tilelang.utils": {},
            "tilelang.utils.tensor": {"torch_assert_close": assert_close},
            "tilelang.carver.arch.driver": {
                "get_num_sms": lambda *_: torch.cuda.get_device_properties(0).multi_processor_count
            },
            "tilelang.testing": {
                "set_random_seed": lambda seed=0: torch.manual_seed(seed),
                "torch_assert_close": assert_close,
                **{f"requires_{need}": unchanged for need in needs},
            },
            "tvm": {"DataType": dtype},
        }
    ).install()
