"""Building an ONNX graph by writing arithmetic on its tensors, much as one would in numpy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from csviz.export.names import UniqueNames
from csviz.runtime.arrays import Floats

ML_DOMAIN = "ai.onnx.ml"


class Graph:
    """The nodes and constants of a graph. The body of a loop is a graph that shares its parent's `names`."""

    def __init__(self, names: UniqueNames) -> None:
        self.names = names
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def tensor(self, value: Any) -> Tensor:
        """Return a tensor as it is, and an array or a number as a constant: of doubles, 64-bit integers or strings."""
        if isinstance(value, Tensor):
            return value
        array = np.asarray(value)
        widest: dict[str, Any] = {"f": np.float64, "i": np.int64, "u": np.int64, "U": object, "b": bool}
        name = self.names.add("constant")
        self.constants.append(numpy_helper.from_array(array.astype(widest[array.dtype.kind]), name))
        return Tensor(self, name)

    def apply(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> Tensor:
        """Add a node of one output, and return that."""
        name = output or self.names.add(operator.lower())
        input_names = [self.tensor(value).name for value in inputs]
        self.nodes.append(helper.make_node(operator, input_names, [name], **attributes))
        return Tensor(self, name)

    def stack(self, columns: Sequence[Tensor]) -> Tensor:
        """Join tensors of shape (rows, ...) into one of shape (rows, len(columns), ...)."""
        return self.apply("Concat", *(column.with_axis(1) for column in columns), axis=1)


@dataclass(frozen=True)
class Tensor:
    """A value in a graph. The other side of an operator must have its type, so a double needs 1.0 and not 1."""

    graph: Graph
    name: str

    __array_ufunc__ = None  # so that an array on the left leaves the operation to the tensor

    def apply(self, operator: str, *others: Any, **attributes: Any) -> Tensor:
        """Apply an operator whose first input is this tensor."""
        return self.graph.apply(operator, self, *others, **attributes)

    def __add__(self, other: Any) -> Tensor:
        return self.apply("Add", other)

    def __sub__(self, other: Any) -> Tensor:
        return self.apply("Sub", other)

    def __mul__(self, other: Any) -> Tensor:
        return self.apply("Mul", other)

    def __truediv__(self, other: Any) -> Tensor:
        return self.apply("Div", other)

    def __matmul__(self, matrix: Floats) -> Tensor:
        # ONNX Runtime fuses MatMul with a neighbouring scalar factor, which it then rounds to single precision.
        return self.apply("Gemm", matrix)

    def __neg__(self) -> Tensor:
        return self.apply("Neg")

    def __lt__(self, other: Any) -> Tensor:
        return self.apply("Less", other)

    def __le__(self, other: Any) -> Tensor:
        return self.apply("LessOrEqual", other)

    def __gt__(self, other: Any) -> Tensor:
        return self.apply("Greater", other)

    def equals(self, other: Any) -> Tensor:
        """Compare each element."""
        return self.apply("Equal", other)

    def where(self, if_true: Any, if_false: Any) -> Tensor:
        """Choose between two values by this tensor of conditions."""
        return self.apply("Where", if_true, if_false)

    def at_least(self, low: Any) -> Tensor:
        """Raise each element to a bound."""
        return self.apply("Max", low)

    def at_most(self, high: Any) -> Tensor:
        """Lower each element to a bound."""
        return self.apply("Min", high)

    def as_floats(self) -> Tensor:
        """Cast to doubles."""
        return self.apply("Cast", to=TensorProto.DOUBLE)

    def as_integers(self) -> Tensor:
        """Cast to 64-bit integers, towards zero."""
        return self.apply("Cast", to=TensorProto.INT64)

    def with_axis(self, *axes: int) -> Tensor:
        """Insert axes of length 1."""
        return self.apply("Unsqueeze", axes)

    def take(self, indices: Any, axis: int = 1) -> Tensor:
        """Select along an axis, which a single index removes."""
        return self.apply("Gather", indices, axis=axis)

    def index_into(self, table: Any) -> Tensor:
        """Look these integers up along the first axis of a table."""
        return self.graph.apply("Gather", table, self)

    def sum(self, axis: int = 1, keep: bool = True) -> Tensor:
        """Add up along an axis, which stays with length 1 if `keep`."""
        return self.apply("ReduceSum", [axis], keepdims=int(keep))

    def max(self, axis: int = 1, keep: bool = True) -> Tensor:
        """Take the largest along an axis."""
        return self.apply("ReduceMax", [axis], keepdims=int(keep))

    def min(self, axis: int = 1, keep: bool = True) -> Tensor:
        """Take the smallest along an axis."""
        return self.apply("ReduceMin", [axis], keepdims=int(keep))

    def argmin(self) -> Tensor:
        """Return the index of the first least element in each row of a matrix."""
        return self.apply("ArgMin", axis=1, keepdims=0)

    def first_true(self) -> Tensor:
        """Return the index of the first condition that holds in each row of a matrix."""
        return self.where(0.0, 1.0).argmin()

    def softmax(self) -> Tensor:
        """Return the softmax of each row of a matrix."""
        odds = (self - self.max()).apply("Exp")
        return odds / odds.sum()


def count_passed(values: Tensor, edges: Floats, inclusive: bool = True) -> Tensor:
    """Return how many of its column's increasing `edges`, (columns, edges), each of `values`, (rows, columns), passes.

    It is a binary search, so its memory does not grow with the edges. One column may also come as (rows,).
    """
    n_columns, n_edges = edges.shape
    n_bits = n_edges.bit_length()
    padded = np.pad(edges, [(0, 0), (0, 2**n_bits - n_edges)], constant_values=np.inf)
    table = values.graph.tensor(padded.ravel())
    starts = np.arange(n_columns) * 2**n_bits
    places = values.graph.tensor(starts)
    for bit in reversed(range(n_bits)):
        edge = (places + (2**bit - 1)).index_into(table)
        has_passed = edge <= values if inclusive else edge < values
        places = places + has_passed.where(2**bit, 0)
    return places - starts
