"""A Numba type of 128 bytes, one for each disparity, held in vector registers.

Numba widens bytes to 64 bits, so its own loops over them do not vectorise. These are generic
LLVM vector operations, which each processor splits to its own register width. Nothing here
checks bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

LANES = 128

_BYTE, _INDEX, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_BYTE, LANES)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: LanesType) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = LanesType()
intrinsic: Any = extending.intrinsic  # its annotations do not drop the typing context


def _typed(result: Any, arguments: tuple, emit: Callable[..., Any]) -> tuple:
    """What `intrinsic` expects, for an `emit` that takes the builder and the arguments."""
    return result(*arguments), lambda context, builder, signature, values: emit(builder, *values)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, LANES)(order))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> tuple:
    """The bytes of a contiguous uint8 array from this flat offset on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=1)

    return _lanes(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> tuple:
    """Write to a contiguous uint8 array from this flat offset on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.intp, _lanes), emit


@intrinsic
def splat(_: Any, value: Any) -> tuple:
    """The value in every lane."""

    def emit(builder: Any, byte: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), byte, _INDEX(0))
        return _shuffle(builder, first, first, [0] * LANES)

    return _typed(_lanes, (types.uint8,), emit)


def _pairwise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def operation(_: Any, first: Any, second: Any) -> tuple:
        return _typed(_lanes, (_lanes, _lanes), emit)

    return intrinsic(operation)


def _builtin(name: str) -> Any:
    return _pairwise(lambda builder, a, b: _call(builder, f"llvm.{name}.v128i8", _VECTOR, a, b))


add = _builtin("uadd.sat")
subtract = _builtin("usub.sat")
minimum = _builtin("umin")
hamming = _pairwise(
    lambda builder, a, b: _call(builder, "llvm.ctpop.v128i8", _VECTOR, builder.xor(a, b))
)


@intrinsic
def where_less(_: Any, first: Any, second: Any, then: Any, otherwise: Any) -> tuple:
    """`then` in the lanes where `first` is below `second`."""

    def emit(builder: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.icmp_unsigned("<", a, b), yes, no)

    return _typed(_lanes, (_lanes,) * 4, emit)


@intrinsic(prefer_literal=True)
def shift(_: Any, lanes: Any, count: Any) -> tuple | None:
    """Lane i takes lane i + `count`, a constant, or 255 where there is none."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    sources = range(count.literal_value, count.literal_value + LANES)
    order = [source % (2 * LANES) for source in sources]

    def emit(builder: Any, vector: Any, _count: Any) -> Any:
        return _shuffle(builder, vector, _VECTOR([255] * LANES), order)

    return _typed(_lanes, (_lanes, count), emit)


@intrinsic
def lowest(_: Any, lanes: Any) -> tuple:
    """The smallest byte."""

    def emit(builder: Any, vector: Any) -> Any:
        return _call(builder, "llvm.vector.reduce.umin.v128i8", _BYTE, vector)

    return _typed(types.uint8, (_lanes,), emit)


@intrinsic
def first_at_most(_: Any, lanes: Any, limit: Any) -> tuple:
    """The first lane that does not exceed `limit`, or 128 if there is none."""

    def emit(builder: Any, vector: Any, limits: Any) -> Any:
        bits = builder.bitcast(builder.icmp_unsigned("<=", vector, limits), ir.IntType(LANES))
        return builder.trunc(builder.cttz(bits, cgutils.false_bit), _WORD)

    return _typed(types.int64, (_lanes, _lanes), emit)


@intrinsic
def lane(_: Any, lanes: Any, index: Any) -> tuple:
    """One byte. It is fast when `index` is a constant."""
    return _typed(types.uint8, (_lanes, types.int32), ir.IRBuilder.extract_element)
