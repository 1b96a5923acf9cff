"""What each tensor of a program holds as its nodes run, in terms of pure values.

A storage is held as the value of the tensor that owns it, and views are replayed from there. A
write is carried back to the owner through the views' inverses. Where that cannot be done, the
storage is from then on held as a flat vector, which tensors gather from and scatter into.
"""

from __future__ import annotations

import dataclasses
from functools import partial

from stridewise.targets.functional import views
from stridewise.targets.functional.steps import Builder, Parameter, Shape, Value, stored
from stridewise.targets.program import DType, Node, Program, Tensor


class Memory:
    def __init__(self, program: Program, builder: Builder) -> None:
        self._b = builder
        self._views = {
            result.name: (node, i)
            for node in program.nodes
            if node.aliases
            for i, result in enumerate(node.results)
        }
        # Each storage is in one of these. Inputs that are only read may share theirs.
        self._owners: dict[int, dict[Tensor, Value]] = {}
        self._flat: dict[int, Value] = {}
        # The values of other tensors, until their storage is next written.
        self._current: dict[int, dict[Tensor, Value]] = {}
        self._written: set[int] = set()
        self.parameters: list[Parameter] = []
        for storage in dict.fromkeys(tensor.storage for tensor in program.inputs):
            self._receive(program, storage)

    def read(self, tensor: Tensor) -> Value:
        owners = self._owners.get(tensor.storage, {})
        if tensor in owners:
            return owners[tensor]
        current = self._current.setdefault(tensor.storage, {})
        # A chain of views can be longer than Python's stack is deep.
        chain: list[Node] = []
        source = tensor
        while source not in current and source not in owners:
            node = self._views[source.name][0] if source.name in self._views else None
            if node is None or not views.follows_parent(node):
                current[source] = self._gather(source)
            else:
                chain.append(node)
                source = views.parent(node)
        for node in reversed(chain):
            source = views.parent(node)
            operand = owners[source] if source in owners else current[source]
            current.update(zip(node.results, views.show(self._b, node, operand), strict=True))
        return current[tensor]

    def write(self, tensor: Tensor, value: Value) -> None:
        """`value` has the tensor's dtype and shape. The first write to a storage fills it."""
        storage = tensor.storage
        if storage not in self._owners and storage not in self._flat:
            self._owners[storage] = {tensor: value}
            return
        if tensor.count == 0:
            return
        current = {tensor: value}
        path, root = self._path(tensor)
        if root in self._owners.get(storage, {}):
            for node, index in path:
                source = views.parent(node)
                value = views.undo(self._b, node, index, partial(self.read, source), value)
                current[source] = value
            self._owners[storage] = {root: value}
        else:
            self._flat[storage] = self._scatter(tensor, value)
            self._owners.pop(storage, None)
        self._current[storage] = current
        self._written.add(storage)

    def was_written(self, parameter: Parameter) -> bool:
        return parameter.place.storage in self._written

    def _path(self, tensor: Tensor) -> tuple[list[tuple[Node, int]], Tensor]:
        """The views through which a write can be carried back, and the tensor where they end."""
        path = []
        while tensor.name in self._views and views.can_undo(self._views[tensor.name][0]):
            path.append(self._views[tensor.name])
            tensor = views.parent(path[-1][0])
        return path, tensor

    def _receive(self, program: Program, storage: int) -> None:
        """Inputs are parameters as they are, unless the program needs the bytes around them."""
        inputs = [tensor for tensor in program.inputs if tensor.storage == storage]
        first, size = inputs[0], program.storage_bytes[storage]
        nodes = [n for n in program.nodes if any(r.storage == storage for r in n.results)]
        targets = [r for n in nodes if not n.aliases for r in n.results if r.storage == storage]
        needs_bytes = any(n.aliases and not views.follows_parent(n) for n in nodes) or any(
            self._path(target)[1] not in inputs for target in targets
        )
        is_whole = _is_dense(first) and first.count * first.dtype.size == size
        if (needs_bytes and (not is_whole or first.dtype is DType.BOOL)) or (
            (targets or needs_bytes) and (len(inputs) > 1 or _may_overlap(first))
        ):
            is_uniform = (
                all(t.dtype is first.dtype for t in inputs) and size % first.dtype.size == 0
            )
            dtype = first.dtype if is_uniform and first.dtype is not DType.BOOL else DType.U8
            self._flat[storage] = self._add(
                Tensor("", dtype, (size // dtype.size,), (1,), 0, storage)
            )
        else:
            self._owners[storage] = {tensor: self._add(tensor) for tensor in inputs}

    def _add(self, place: Tensor) -> Value:
        value = Value(f"x{len(self.parameters)}", stored(place.dtype), place.shape)
        self.parameters.append(Parameter(value, place))
        return value

    def _flatten(self, storage: int) -> Value:
        if storage in self._flat:
            return self._flat[storage]
        ((owner, value),) = self._owners[storage].items()
        return self._b.reshape(self._b.permute(value, _memory_order(owner)), (owner.count,))

    def _gather(self, tensor: Tensor) -> Value:
        b, dtype = self._b, stored(tensor.dtype)
        if tensor.count == 0:
            return b.full(tensor.shape, 0, dtype)
        flat = self._flatten(tensor.storage)
        spare = flat.count * flat.dtype.size % dtype.size // flat.dtype.size
        flat = b.bitcast(b.narrow(flat, 0, 0, flat.count - spare), dtype)
        if _is_dense(tensor):
            order = _memory_order(tensor)
            piece = b.narrow(flat, 0, tensor.offset, tensor.offset + tensor.count)
            piece = b.reshape(piece, tuple(tensor.shape[d] for d in order))
            return b.permute(piece, views.inverse(order))
        index = b.positions(tensor.shape, tensor.strides, tensor.offset)
        taken = b.call("index_select", dtype, index.shape, input=flat, dim=0, index=index)
        return b.reshape(taken, tensor.shape)

    def _scatter(self, tensor: Tensor, value: Value) -> Value:
        """Elements that lie in one place are all given one number, so their order is no matter."""
        b, flat = self._b, self._flatten(tensor.storage)
        if flat.dtype is not value.dtype:
            flat = b.bitcast(flat, DType.U8)
            value = b.bitcast(b.reshape(value, (*value.shape, 1)), DType.U8)
            tensor = _as_bytes(tensor)
        if _is_dense(tensor):
            src = b.reshape(b.permute(value, _memory_order(tensor)), (tensor.count,))
            if src.count == flat.count:
                return src
            region = {"dim": 0, "start": tensor.offset, "end": tensor.offset + src.count, "step": 1}
            return b.call("slice_scatter", flat.dtype, flat.shape, input=flat, src=src, **region)
        index = b.positions(tensor.shape, tensor.strides, tensor.offset)
        src = b.reshape(value, index.shape)
        return b.call("scatter", flat.dtype, flat.shape, input=flat, dim=0, index=index, src=src)


def _memory_order(tensor: Tensor) -> Shape:
    """The dims from the outermost to the innermost. Those of size 1 stay where they are."""
    long = [d for d in range(tensor.rank) if tensor.shape[d] != 1]
    ordered = iter(sorted(long, key=lambda d: -tensor.strides[d]))
    return tuple(next(ordered) if d in long else d for d in range(tensor.rank))


def _steps(tensor: Tensor) -> list[tuple[int, int]]:
    """For each long dim from the innermost: its stride, and the span of those inside it."""
    pairs, span = [], 1
    for d in reversed(_memory_order(tensor)):
        if tensor.shape[d] > 1:
            pairs.append((tensor.strides[d], span))
            span += tensor.strides[d] * (tensor.shape[d] - 1)
    return pairs


def _is_dense(tensor: Tensor) -> bool:
    return all(stride == span for stride, span in _steps(tensor))


def _may_overlap(tensor: Tensor) -> bool:
    return any(stride < span for stride, span in _steps(tensor))


def _as_bytes(tensor: Tensor) -> Tensor:
    size = tensor.dtype.size
    return dataclasses.replace(
        tensor,
        dtype=DType.U8,
        shape=(*tensor.shape, size),
        strides=(*(stride * size for stride in tensor.strides), 1),
        offset=tensor.offset * size,
    )
