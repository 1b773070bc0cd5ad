"""A vector of float32 as a Numba value.

Numba's auto-vectoriser keeps running sums in memory and calls `exp` one number at a time. With explicit
vectors LLVM keeps them in registers, on whatever instruction set the machine has.
"""

# mypy: allow-untyped-defs
# (Numba calls these functions with its own type objects, and rejects annotations that disagree.)

import operator

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32
FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class Vector(types.Type):
    """Numba's type for `LANES` float32 numbers, which add, subtract, multiply and divide lane by lane."""

    def __init__(self) -> None:
        super().__init__(name="Vector")


vector = Vector()


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    """Tells Numba that a `Vector` is one LLVM vector."""

    def __init__(self, manager, numba_type):
        super().__init__(manager, numba_type, FLOATS)


def _address(context, builder, signature, arguments):
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


def _vector_address(context, builder, signature, arguments):
    return builder.bitcast(_address(context, builder, signature, arguments), FLOATS.as_pointer())


def _broadcast(builder, number):
    first = builder.insert_element(FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, INTEGERS(None))


def _llvm(builder, name, *arguments):
    signature = ir.FunctionType(FLOATS, [FLOATS] * len(arguments))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, arguments)


@intrinsic
def load(_, array, start):
    """`array[start : start + LANES]` of a contiguous array, counted through all its axes."""

    def emit(context, builder, signature, arguments):
        return builder.load(_vector_address(context, builder, signature, arguments), align=4)

    return vector(array, types.intp), emit


@intrinsic
def store(_, array, start, value):
    """Writes `value` to where `load` would read it."""

    def emit(context, builder, signature, arguments):
        builder.store(arguments[2], _vector_address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, vector), emit


@intrinsic
def spread(_, array, index):
    """`array[index]` in every lane."""

    def emit(context, builder, signature, arguments):
        return _broadcast(builder, builder.load(_address(context, builder, signature, arguments)))

    return vector(array, types.intp), emit


@intrinsic
def full(_, number):
    """`number` in every lane."""
    return vector(types.float32), lambda context, builder, signature, given: _broadcast(builder, given[0])


@intrinsic
def fma(_, a, b, c):
    """a × b + c."""
    return vector(a, b, c), lambda context, builder, signature, given: _llvm(builder, "fmuladd", *given)


@intrinsic
def rint(_, value):
    """Each lane rounded to the nearest whole number."""
    return vector(value), lambda context, builder, signature, given: _llvm(builder, "rint", *given)


@intrinsic
def clip(_, value, low, high):
    """Each lane held between `low` and `high`. Keeps NaN, so that a diverging run shows."""

    def emit(context, builder, signature, arguments):
        value, low, high = arguments
        value = builder.select(builder.fcmp_ordered("<", value, low), low, value)
        return builder.select(builder.fcmp_ordered(">", value, high), high, value)

    return vector(value, low, high), emit


@intrinsic
def power_of_two(_, whole):
    """2 ** whole, by writing the exponent's bits."""

    def emit(context, builder, signature, arguments):
        exponent = builder.add(builder.fptosi(arguments[0], INTEGERS), INTEGERS([127] * LANES))
        return builder.bitcast(builder.shl(exponent, INTEGERS([23] * LANES)), FLOATS)

    return vector(whole), emit


@intrinsic
def total(_, value):
    """The sum of the lanes, by halves."""

    def emit(context, builder, signature, arguments):
        sums, width = arguments[0], LANES
        while width := width // 2:
            lanes = ir.VectorType(ir.IntType(32), width)
            halves = [lanes(list(range(start, start + width))) for start in (0, width)]
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, half) for half in halves))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(value), emit


def _define(operation, instruction):
    """Makes a Python operator on two vectors one LLVM instruction."""
    type_callable(operation)(lambda context: lambda a, b: vector if a == b == vector else None)
    lower_builtin(operation, Vector, Vector)(
        lambda context, builder, signature, arguments: getattr(builder, instruction)(*arguments)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
