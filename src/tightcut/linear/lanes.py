"""Arithmetic on sixteen single-precision columns at once, one cache line for each node."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

LANES = 16
Block = NDArray[np.float32]

_LINE_BYTES = 64
intrinsic: Any = extending.intrinsic  # its declared type keeps the argument that Numba supplies


def zero_block(n_rows: int) -> Block:
    """Return zeros whose rows each lie within one cache line."""
    room = np.zeros((n_rows + 1) * LANES, np.float32)
    start = -room.ctypes.data % _LINE_BYTES // room.itemsize
    return room[start : start + n_rows * LANES].reshape(n_rows, LANES)


@intrinsic
def combine_rows(typing: Any, target: Any, i: Any, a: Any, b: Any, source: Any, j: Any) -> Any:
    """Set target[i] = a target[i] + b source[j], in a kernel.

    Numba does not turn so short a loop into vector instructions, so they are spelt out.
    """
    index, factor = types.uint64, types.float32
    signature = types.void(target, index, factor, factor, source, index)
    vector = ir.VectorType(ir.FloatType(), LANES)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        def row(kind: Any, block: Any, at: Any) -> Any:
            array = context.make_array(kind)(context, builder, block)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, at, builder.extract_value(array.shape, 0))
            return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [at])

        def scaled(scale: Any, address: Any) -> Any:
            first = builder.insert_element(vector(None), scale, ir.IntType(32)(0))
            every = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
            return builder.fmul(every, builder.load(address, align=4))

        written, read = row(target, *values[:2]), row(source, *values[4:])
        total = builder.fadd(scaled(values[2], written), scaled(values[3], read))
        builder.store(total, written, align=4)

    return signature, emit
