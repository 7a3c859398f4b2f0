"""Values for a script to pass around in place of TileLang's, which can be spelt as Python for tilec."""

import inspect
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import torch


class Symbol:
    """Any name of the language, or a call of one. Only tilec gives it a meaning."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __getattr__(self, name: str) -> "Symbol":
        if name.startswith("__"):
            raise AttributeError(name)
        return Symbol(f"{self.text}.{name}")

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if len(args) == 1 and hasattr(args[0], "__code__"):
            return args[0]  # a decorator
        return Symbol(call_text(self.text, args, keywords))

    def __getitem__(self, index: Any) -> "Symbol":
        return Symbol(f"{self.text}[{spell(index)}]")

    def __iter__(self) -> Any:
        raise TypeError(f"{self.text} has no elements here")

    def __add__(self, other: Any) -> "Symbol":
        return Symbol(f"({self.text} + {spell(other)})")

    def __mul__(self, other: Any) -> "Symbol":
        return Symbol(f"({self.text} * {spell(other)})")

    def __or__(self, other: Any) -> "Symbol":
        return self  # in an annotation

    __radd__, __rmul__, __ror__ = __add__, __mul__, __or__


class DType(str):
    """TileLang's types compare equal to their names."""

    def as_torch(self) -> Any:
        return getattr(torch, self)

    @property
    def bits(self) -> int:
        return int(8 * self.as_torch().itemsize)


def dtype(value: Any) -> DType:
    return DType(str(value).removeprefix("torch."))


def spell(value: Any) -> str:
    if isinstance(value, Symbol):
        return value.text
    if isinstance(value, DType):
        return f"T.{value}"
    if torch.is_tensor(value):
        return f"torch.empty_strided({tuple(value.shape)}, {value.stride()}, dtype={value.dtype})"
    if isinstance(value, tuple):
        return f"({''.join(f'{spell(item)}, ' for item in value)})"
    if isinstance(value, list):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, float):
        return f"float('{value}')"
    return str(getattr(value, "__name__", None) or repr(value))


def call_text(function: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> str:
    parts = [*map(spell, args), *(f"{name}={spell(value)}" for name, value in keywords.items())]
    return f"{function}({', '.join(parts)})"


class Package(ModuleType):
    """A module that has every name: a `Symbol`, unless it was given something better."""

    def __init__(self, name: str, members: dict[str, Any]) -> None:
        super().__init__(name)
        self.__dict__.update(members, __all__=list(members), __path__=[], __file__=__file__)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        prefix = "T" if self.__name__ == "tilelang.language" else self.__name__
        return self.__dict__.setdefault(name, Symbol(f"{prefix}.{name}"))

    def __setattr__(self, name: str, value: Any) -> None:
        """Importing `tilelang.jit.adapter` must not replace the function `tilelang.jit`."""
        if not (isinstance(value, Package) and inspect.isfunction(self.__dict__.get(name))):
            super().__setattr__(name, value)


class Importer:
    """Answers for the packages of `modules`, and for all that is under them."""

    def __init__(self, modules: dict[str, dict[str, Any]]) -> None:
        self.modules = modules

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        for name in self.modules:
            __import__(name)

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name.split(".")[0] in self.modules else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return Package(spec.name, self.modules.get(spec.name, {}))

    def exec_module(self, module: ModuleType) -> None:
        pass
