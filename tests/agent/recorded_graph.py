"""A CUDA graph's rules on the CPU: the same operators are repeated, on the same memory, with the same arguments."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

_WAITS = {torch.ops.aten._local_scalar_dense.default, torch.ops.aten.nonzero.default}


class _Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls, self.overwritten = [], []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        assert operator not in _WAITS, f"{operator} would wait for the GPU"
        kwargs, parameters = kwargs or {}, operator._schema.arguments
        given = dict(zip((each.name for each in parameters), args, strict=False)) | kwargs
        written = [given.get(each.name) for each in parameters if each.alias_info and each.alias_info.is_write]
        self.overwritten += [(tensor.data, tensor.clone()) for tensor in tree_leaves(written)]
        result = operator(*args, **kwargs)
        self.calls.append((operator, args, kwargs, result))
        return result


def capture(work, device):
    with _Recorder() as recorder:
        result = work()
    for tensor, before in reversed(recorder.overwritten):  # a capture does none of the work
        tensor.copy_(before)

    @torch.no_grad()
    def replay():
        for operator, args, kwargs, kept in recorder.calls:
            for place, fresh in zip(tree_leaves(kept), tree_leaves(operator(*args, **kwargs)), strict=True):
                if place is not None and place.data_ptr() != fresh.data_ptr():
                    place.data.copy_(fresh)

    return replay, result
