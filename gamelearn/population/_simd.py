"""Explicit vectors for numba.

A *strip* is a run of consecutive floats held in a fixed number of vector registers. Its length
is part of its type, so a kernel that takes a strip is compiled once per length, with its sums
in registers. LLVM lowers the operations on any CPU.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

#: The values that these operations take and give exist only in compiled code.
Pointer: TypeAlias = Any
Strip: TypeAlias = Any


def _vector_shape() -> tuple[int, int]:
    """Return the floats per register and the registers per strip for the CPU compiled for."""
    features = config.CPU_FEATURES
    if features is None:
        try:
            features = binding.get_host_cpu_features().flatten()
        except RuntimeError:  # LLVM cannot tell on some systems
            features = ""
    enabled = features.split(",")
    if "+avx512f" in enabled:
        return 16, 4  # which hold the paper's 50 units
    if "+avx" in enabled:
        return 8, 7  # two strips of sums, and a factor, fit the 16 registers
    return 4, 7


LANES, MAX_REGISTERS = _vector_shape()
#: A plain 0.0 or 1.0 would turn a sum into double precision.
ZERO, ONE = np.float32(0), np.float32(1)

_FLOAT = ir.FloatType()
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)
_ZEROS = ir.Constant(_VECTOR, [0.0] * LANES)

# tanh(x) = x P(x^2) / Q(x^2) to within 5e-7 on [-7.9, 7.9], a minimax fit; highest power first.
_TANH_LIMIT = 7.9
_TANH_P = (-6.14019985e-09, 7.15077858e-06, 0.00269353557, 0.127087188, 0.999999157)
_TANH_Q = (0.000196455557, 0.0228360143, 0.460417428, 1.0)
# exp(x) = exp(x / 32)^32. Ten terms of the series serve for x / 32 in [-1, 0].
_EXP_SQUARINGS = 5
_EXP_TAYLOR = tuple(2.0 ** (-_EXP_SQUARINGS * k) / math.factorial(k) for k in range(9, -1, -1))


class _StripType(types.Type):
    """The numba type of ``n_registers * LANES`` floats."""

    def __init__(self, n_registers: int) -> None:
        self.n_registers = n_registers
        super().__init__(f"Strip({n_registers}x{LANES})")


@register_model(_StripType)
class _StripModel(models.PrimitiveModel):
    def __init__(self, manager: Any, strip: _StripType) -> None:
        super().__init__(manager, strip, ir.ArrayType(_VECTOR, strip.n_registers))


class _Code:
    """Emits vector instructions."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def registers(self, strip: Any) -> list[Any]:
        return cgutils.unpack_tuple(self.builder, strip)

    def strip(self, registers: list[Any]) -> Any:
        return cgutils.pack_array(self.builder, registers)

    def addresses(self, pointer: Any, offset: Any, count: int) -> list[Any]:
        first = self.builder.bitcast(self.builder.gep(pointer, [offset]), _VECTOR.as_pointer())
        return [self.builder.gep(first, [_INT(index)]) for index in range(count)]

    def load(self, pointer: Any, offset: Any, count: int) -> list[Any]:
        return [self.builder.load(at, align=4) for at in self.addresses(pointer, offset, count)]

    def shuffle(self, a: Any, b: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, LANES), lanes))

    def broadcast(self, scalar: Any) -> Any:
        vector = self.builder.insert_element(_ZEROS, scalar, _INT(0))
        return self.shuffle(vector, vector, [0] * LANES)

    def constant(self, value: float) -> Any:
        return ir.Constant(_VECTOR, [value] * LANES)

    def muladd(self, a: Any, b: Any, c: Any) -> Any:
        signature = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        name = f"llvm.fmuladd.v{LANES}f32"
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, [a, b, c])

    def where(self, comparison: str, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(comparison, a, b), then, otherwise)

    def polynomial(self, coefficients: tuple[float, ...], x: Any) -> Any:
        total = self.constant(coefficients[0])
        for coefficient in coefficients[1:]:
            total = self.muladd(total, x, self.constant(coefficient))
        return total

    def tanh(self, x: Any) -> Any:
        for comparison, limit in ((">", _TANH_LIMIT), ("<", -_TANH_LIMIT)):
            bound = self.constant(limit)
            x = self.where(comparison, x, bound, bound, x)
        square = self.builder.fmul(x, x)
        top = self.builder.fmul(x, self.polynomial(_TANH_P, square))
        return self.builder.fdiv(top, self.polynomial(_TANH_Q, square))

    def fold(self, a: Any, b: Any, span: int) -> Any:
        """Add the lanes ``span`` apart, keeping the sums of ``a`` and ``b`` side by side."""
        keep = [i + LANES if i & span else i for i in range(LANES)]
        swap = [i - span if i & span else i + span + LANES for i in range(LANES)]
        return self.builder.fadd(self.shuffle(a, b, keep), self.shuffle(b, a, swap))


def _operation(result: Any, arguments: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(_Code(builder), *values)

    return result(*arguments), generate


@intrinsic
def address_of(typing: Any, array: Any) -> Any:
    """A pointer to an array's floats. Unlike an array, it needs no reference counting."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(types.float32)(array), generate


@intrinsic
def shifted(typing: Any, pointer: Any, offset: Any) -> Any:
    """A pointer to the float at ``offset``."""

    def emit(code: _Code, pointer: Any, offset: Any) -> Any:
        return code.builder.gep(pointer, [offset])

    return _operation(pointer, (pointer, types.intp), emit)


def caller(signature: Any) -> Any:
    """Return ``call(address, arguments)``, for functions that ``compile_apart`` has compiled."""

    @intrinsic
    def call(typing: Any, address: Any, arguments: Any) -> Any:
        def emit(code: _Code, address: Any, arguments: Any) -> None:
            values = cgutils.unpack_tuple(code.builder, arguments)
            function = ir.FunctionType(ir.VoidType(), [value.type for value in values])
            code.builder.call(code.builder.inttoptr(address, function.as_pointer()), values)

        return _operation(types.void, (types.uintp, types.Tuple(signature.args)), emit)

    return call


@intrinsic(prefer_literal=True)
def zeros(typing: Any, count: Any) -> Any:
    """A strip of ``count`` registers of zeros; ``count`` is a literal."""
    n = count.literal_value
    return _operation(_StripType(n), (count,), lambda code, _: code.strip([_ZEROS] * n))


@intrinsic
def length(typing: Any, strip: Any) -> Any:
    """The number of floats in a strip, as a constant."""
    count = ir.IntType(64)(strip.n_registers * LANES)
    return _operation(types.intp, (strip,), lambda code, _: count)


@intrinsic
def load(typing: Any, like: Any, pointer: Any, offset: Any) -> Any:
    """Read a strip as long as ``like``."""

    def emit(code: _Code, _: Any, pointer: Any, offset: Any) -> Any:
        return code.strip(code.load(pointer, offset, like.n_registers))

    return _operation(like, (like, pointer, types.intp), emit)


@intrinsic
def store(typing: Any, strip: Any, pointer: Any, offset: Any) -> Any:
    """Write a strip."""

    def emit(code: _Code, values: Any, pointer: Any, offset: Any) -> None:
        addresses = code.addresses(pointer, offset, strip.n_registers)
        for register, address in zip(code.registers(values), addresses):
            code.builder.store(register, address, align=4)

    return _operation(types.void, (strip, pointer, types.intp), emit)


@intrinsic
def add(typing: Any, a: Any, b: Any) -> Any:
    """``a + b``."""

    def emit(code: _Code, *strips: Any) -> Any:
        return code.strip([code.builder.fadd(x, y) for x, y in zip(*map(code.registers, strips))])

    return _operation(a, (a, b), emit)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    """The larger of each two floats."""

    def emit(code: _Code, *strips: Any) -> Any:
        pairs = zip(*map(code.registers, strips))
        return code.strip([code.where(">", x, y, x, y) for x, y in pairs])

    return _operation(a, (a, b), emit)


@intrinsic
def where_equal(typing: Any, a: Any, b: Any, values: Any) -> Any:
    """``values`` where ``a == b``, and 0 elsewhere."""

    def emit(code: _Code, *strips: Any) -> Any:
        triples = zip(*map(code.registers, strips))
        return code.strip([code.where("==", x, y, value, _ZEROS) for x, y, value in triples])

    return _operation(a, (a, b, values), emit)


@intrinsic
def add_scaled(typing: Any, total: Any, factor: Any, strip: Any) -> Any:
    """``total + factor * strip`` for a scalar factor."""

    def emit(code: _Code, total: Any, factor: Any, strip: Any) -> Any:
        factor = code.broadcast(factor)
        pairs = zip(code.registers(strip), code.registers(total))
        return code.strip([code.muladd(factor, x, y) for x, y in pairs])

    return _operation(total, (total, types.float32, strip), emit)


@intrinsic
def add_products(typing: Any, total: Any, a: Any, b: Any) -> Any:
    """Add ``a * b`` onto one register, whose lanes then sum to the dot product."""

    def emit(code: _Code, total: Any, a: Any, b: Any) -> Any:
        (register,) = code.registers(total)
        for x, y in zip(code.registers(a), code.registers(b)):
            register = code.muladd(x, y, register)
        return code.strip([register])

    return _operation(total, (total, a, b), emit)


@intrinsic
def lane_sum(typing: Any, total: Any) -> Any:
    """The sum of the lanes of one register."""

    def emit(code: _Code, total: Any) -> Any:
        (register,) = code.registers(total)
        span = 1
        while span < LANES:
            register = code.fold(register, register, span)
            span *= 2
        return code.builder.extract_element(register, _INT(0))

    return _operation(types.float32, (total,), emit)


@intrinsic
def add_folded(typing: Any, total: Any, a: Any, b: Any) -> Any:
    """Add to ``total`` the first step of the lane sums of two registers, side by side."""

    def emit(code: _Code, *strips: Any) -> Any:
        (total,), (a,), (b,) = map(code.registers, strips)
        return code.strip([code.builder.fadd(total, code.fold(a, b, 1))])

    return _operation(total, (total, a, b), emit)


@intrinsic
def lane_sums(typing: Any, pointer: Any, offset: Any) -> Any:
    """Finish ``LANES`` lane sums from half as many results of ``add_folded`` in memory."""

    def emit(code: _Code, pointer: Any, offset: Any) -> Any:
        registers = code.load(pointer, offset, LANES // 2)
        span = 2
        while len(registers) > 1:
            registers = [code.fold(a, b, span) for a, b in zip(registers[::2], registers[1::2])]
            span *= 2
        return code.strip(registers)

    return _operation(_StripType(1), (pointer, types.intp), emit)


@intrinsic
def dot_products(typing: Any, strip: Any, pointer: Any, offset: Any) -> Any:
    """One register with the dot products of a strip and ``LANES`` strips in a row in memory."""

    def emit(code: _Code, values: Any, pointer: Any, offset: Any) -> Any:
        factors = code.registers(values)
        stored = iter(code.load(pointer, offset, LANES * len(factors)))
        sums = []
        for _ in range(LANES):
            total = code.builder.fmul(factors[0], next(stored))
            for factor in factors[1:]:
                total = code.muladd(factor, next(stored), total)
            sums.append(total)
        while len(sums) > 1:  # far lanes first, since near ones would compile to a slow haddps
            half = len(sums) // 2
            sums = [code.fold(a, b, half) for a, b in zip(sums[:half], sums[half:])]
        return code.strip(sums)

    return _operation(_StripType(1), (strip, pointer, types.intp), emit)


@intrinsic
def keep_rolled(typing: Any) -> Any:
    """Keep LLVM from unrolling the enclosing loop, whose set-up would cost more than it saves."""

    def emit(code: _Code) -> None:
        nothing = code.builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        nothing.attributes.add("convergent")

    return _operation(types.void, (), emit)


@intrinsic
def exp(typing: Any, strip: Any) -> Any:
    """The exponential on [-32, 0], as a Taylor polynomial of x / 32 that is squared five times."""

    def emit(code: _Code, values: Any) -> Any:
        powers = [code.polynomial(_EXP_TAYLOR, x) for x in code.registers(values)]
        for _ in range(_EXP_SQUARINGS):
            powers = [code.builder.fmul(x, x) for x in powers]
        return code.strip(powers)

    return _operation(strip, (strip,), emit)


@intrinsic
def tanh(typing: Any, strip: Any) -> Any:
    """The hyperbolic tangent, as a rational function."""

    def emit(code: _Code, values: Any) -> Any:
        return code.strip([code.tanh(x) for x in code.registers(values)])

    return _operation(strip, (strip,), emit)


@intrinsic
def through_tanh(typing: Any, error: Any, output: Any) -> Any:
    """``error * (1 - output ** 2)``: an error carried back through tanh."""

    def emit(code: _Code, error: Any, output: Any) -> Any:
        slopes = [
            code.muladd(code.builder.fneg(x), x, code.constant(1)) for x in code.registers(output)
        ]
        return code.strip([code.builder.fmul(*pair) for pair in zip(code.registers(error), slopes)])

    return _operation(error, (error, output), emit)
