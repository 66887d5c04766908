"""Cython's pure-Python mode as mypy should see it: C numbers are `int` and `float`."""

import builtins
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Generic, TypeAlias, TypeVar, overload

_T = TypeVar("_T")

class Pointer(Generic[_T]):
    @overload
    def __getitem__(self, index: builtins.int) -> _T: ...
    @overload
    def __getitem__(self, index: slice) -> bytes: ...
    def __setitem__(self, index: builtins.int, value: _T) -> None: ...
    def __add__(self, offset: builtins.int) -> Pointer[_T]: ...
    @overload
    def __sub__(self, other: builtins.int) -> Pointer[_T]: ...
    @overload
    def __sub__(self, other: Pointer[_T]) -> builtins.int: ...
    def __lt__(self, other: Pointer[_T]) -> bool: ...

pointer = Pointer

bint: TypeAlias = bool
void: TypeAlias = None
char: TypeAlias = builtins.int
schar: TypeAlias = builtins.int
uchar: TypeAlias = builtins.int
short: TypeAlias = builtins.int
ushort: TypeAlias = builtins.int
int: TypeAlias = builtins.int
uint: TypeAlias = builtins.int
longlong: TypeAlias = builtins.int
ulonglong: TypeAlias = builtins.int
size_t: TypeAlias = builtins.int
Py_ssize_t: TypeAlias = builtins.int
float: TypeAlias = builtins.float
double: TypeAlias = builtins.float

p_void: TypeAlias = Pointer[Any]
p_char: TypeAlias = Pointer[builtins.int]
p_schar: TypeAlias = Pointer[builtins.int]
p_uchar: TypeAlias = Pointer[builtins.int]
p_const_char: TypeAlias = Pointer[builtins.int] | bytes
p_const_uchar: TypeAlias = Pointer[builtins.int]
p_short: TypeAlias = Pointer[builtins.int]
p_ushort: TypeAlias = Pointer[builtins.int]
p_int: TypeAlias = Pointer[builtins.int]
p_uint: TypeAlias = Pointer[builtins.int]
p_longlong: TypeAlias = Pointer[builtins.int]
p_ulonglong: TypeAlias = Pointer[builtins.int]
p_Py_ssize_t: TypeAlias = Pointer[builtins.int]
p_float: TypeAlias = Pointer[builtins.float]
p_double: TypeAlias = Pointer[builtins.float]

NULL: Any
Py_buffer: Any

class _Lock(AbstractContextManager[None]):
    def __call__(self, function: _T) -> _T: ...
    def __exit__(self, *details: object) -> None: ...

nogil: _Lock
gil: _Lock

def cfunc(function: _T) -> _T: ...
def ccall(function: _T) -> _T: ...
def inline(function: _T) -> _T: ...
def cclass(cls: _T) -> _T: ...
def final(cls: _T) -> _T: ...
def exceptval(value: object = ..., *, check: bool = ...) -> Callable[[_T], _T]: ...
@overload
def cast(kind: type[_T], value: object) -> _T: ...
@overload
def cast(kind: Any, value: object) -> Any: ...
@overload
def declare(kind: type[builtins.int], value: builtins.int) -> builtins.int: ...
@overload
def declare(kind: Any, value: object = ..., *, visibility: str = ...) -> Any: ...
def struct(**fields: Any) -> Any: ...
def address(value: _T) -> Pointer[_T]: ...
def sizeof(kind: Any) -> builtins.int: ...
