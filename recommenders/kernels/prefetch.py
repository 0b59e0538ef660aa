"""A hint to the processor, for loops whose next addresses are known but far apart."""

from typing import Any, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


@cast(Any, intrinsic)
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """In a kernel: start fetching `array[index]`, of a contiguous array. It reads nothing."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        entry = builder.gep(data, [context.cast(builder, values[1], index, types.intp)])
        whole = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, whole, whole, whole])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For writing, to be kept in every cache, as data.
        builder.call(hint, [builder.bitcast(entry, cgutils.voidptr_t), *map(whole, (1, 3, 1))])
        return context.get_dummy_value()

    return types.void(array, index), generate
