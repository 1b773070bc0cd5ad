"""A stand-in for a GPU. It computes on the CPU, refuses what CUDA would, and counts what would be slow.

    pytest -m cuda -p stand_in

As a pytest plugin it makes "cuda" mean the stand-in, for torch, Lightning and spectaxon. That cannot be
undone, so it needs a process of its own. It says nothing of speed, rounding, or Triton's kernel.
"""

import functools
import sys
import traceback
from collections import Counter
from types import SimpleNamespace

import lightning as L
import pytest
import torch
from lightning.pytorch.accelerators import CPUAccelerator
from lightning.pytorch.strategies import SingleDeviceStrategy
from torch.overrides import TorchFunctionMode
from torch.utils import _python_dispatch as dispatch
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

NAME = "standin"
_setup_privateuseone_for_python_backend(NAME)
DEVICE, HOST = torch.device(NAME, 0), torch.device("cpu")

# Operations by their names in ATen.
COPIES = {"copy_", "_to_copy"}
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
PRODUCTS = {"mm", "mv", "bmm", "dot", "addmm", "baddbmm"}
READ_BY_THE_HOST = {
    "_local_scalar_dense",
    "nonzero",
    "masked_select",
    "equal",
    "_unique2",
    "_linalg_check_errors",
}
ONLY_ALLOCATE = {"empty", "empty_like", "empty_strided", "new_empty", "_unsafe_view"}

launches = Counter()  # by operation
waits = Counter()  # by the line of spectaxon at which the host would wait for the device
_generators = {}  # those made for the device


def wait():
    ours = [frame for frame in traceback.extract_stack() if "/spectaxon/" in frame.filename]
    waits[f"{ours[-1].filename.rpartition('/')[2]}:{ours[-1].lineno}" if ours else "elsewhere"] += 1


class Remote(torch.Tensor):
    """Says that it is on the device, and keeps its values in `local`."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, local):
        layout = {"strides": local.stride(), "storage_offset": local.storage_offset()}
        remote = torch.Tensor._make_wrapper_subclass(
            cls, local.shape, dtype=local.dtype, device=DEVICE, **layout
        )
        remote.local = local
        return remote

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return execute(operation, args, kwargs or {})

    def numpy(self, force=False):
        if not force:
            raise TypeError("a tensor on the device cannot become an array: call .cpu() first")
        return self.detach().cpu().numpy()

    def tolist(self):
        return self.cpu().tolist()

    def __reduce_ex__(self, protocol):
        wait()
        return self.local.__reduce_ex__(protocol)

    def __format__(self, style):
        return format(self.item(), style) if self.ndim == 0 else repr(self)

    def __repr__(self):
        return f"Remote({self.local})"


def is_device(where):
    return where is not None and torch.device(where).type == NAME


def execute(operation, args, kwargs):
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    on_host = [tensor for tensor in tensors if not isinstance(tensor, Remote)]
    target = kwargs.get("device")
    if len(on_host) == len(tensors) and not is_device(target):
        return operation(*args, **kwargs)

    name = operation.overloadpacket.__name__
    leaves = (target is not None and not is_device(target)) or (
        name == "copy_" and not isinstance(args[0], Remote)
    )
    if name in COPIES:
        if leaves or on_host:
            wait()
    elif len(on_host) < len(tensors):
        refuse_what_cuda_would(operation, name, args, on_host)
    if name in READ_BY_THE_HOST:
        wait()
    if kwargs.get("generator") and kwargs["generator"]._cdata not in _generators:
        raise RuntimeError(f"{name} was given a generator of the CPU")
    if not operation.is_view and name not in ONLY_ALLOCATE:
        launches[name] += 1

    local_args, local_kwargs = tree_map_only(Remote, lambda remote: remote.local, (args, kwargs))
    result = operation(*local_args, **(local_kwargs if target is None else local_kwargs | {"device": HOST}))
    if leaves:
        return result
    result = tree_map_only(torch.Tensor, Remote, result)
    return (
        result
        if len(on_host) == len(tensors)
        else dispatch.return_and_correct_aliasing(operation, args, kwargs, result)
    )


def refuse_what_cuda_would(operation, name, args, on_host):
    """CUDA takes from the host only single numbers, and indices into one of its own tensors."""
    indices = []
    if name in INDEXING and isinstance(args[0], Remote):
        indices = [index for index in args[1] if index is not None]
    if any(index.dtype == torch.bool or not isinstance(index, Remote) for index in indices):
        wait()
    for tensor in on_host:
        is_written = operation._schema.is_mutable and tensor is args[0]
        if is_written or (tensor.ndim and not any(tensor is index for index in indices)):
            raise RuntimeError(f"{name} mixes devices")
    if name in PRODUCTS and not args[0].is_floating_point():
        raise RuntimeError(f"CUDA has no {name} for {args[0].dtype}")


class Operations(dispatch.TorchDispatchMode):
    """Also sees those that make a tensor from nothing."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return execute(operation, args, kwargs or {})


class Calls(TorchFunctionMode):
    """Reads "cuda" as the stand-in, and catches tensors that are made from Python's values."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function in (torch.Tensor.to, torch._C._nn._parse_to) or "device" in kwargs:
            args, kwargs = tree_map(
                lambda leaf: DEVICE if isinstance(leaf, str) and leaf == "cuda" else leaf, (args, kwargs)
            )
        if function is torch.Tensor.new_tensor and isinstance(args[0], Remote):
            function, args, kwargs = (
                torch.tensor,
                args[1:],
                {"dtype": args[0].dtype, "device": DEVICE} | kwargs,
            )
        if function in (torch.tensor, torch.as_tensor) and is_device(kwargs.get("device")):
            if isinstance(args[0], Remote):
                return args[0].to(kwargs.get("dtype") or args[0].dtype)
            return function(*args, **kwargs | {"device": HOST}).to(DEVICE)
        return function(*args, **kwargs)


class Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        generator = torch._C.Generator()
        if is_device(device):
            _generators[generator._cdata] = generator
        return generator


class Accelerator(CPUAccelerator):
    def setup_device(self, device):
        pass


class Trainer(L.Trainer):
    @functools.wraps(L.Trainer.__init__)
    def __init__(self, accelerator="auto", **arguments):
        if accelerator == NAME:
            accelerator = Accelerator()
            arguments |= {"strategy": SingleDeviceStrategy(DEVICE), "devices": 1}
        super().__init__(accelerator=accelerator, **arguments)


def kernel_on_the_host(weights, velocities, *others):
    """Numba in Triton's place, with what Triton asks of its arguments."""
    from spectaxon.training.kernels import cpu

    assert all(layer.is_contiguous() for layer in weights + velocities)
    launches["kernel"] += 1
    return cpu.train(*tree_map(lambda remote: remote.local, [weights, velocities, *others])).to(DEVICE)


def pytest_configure(config):
    from spectaxon.classifier import shipped
    from spectaxon.training import run, trainer
    from spectaxon.training.kernels import rule

    def chosen(name):
        return HOST if str(name) == "cpu" else DEVICE

    shipped.check_device = trainer.choose_device = run.choose_device = chosen
    L.Trainer = Trainer
    rule.BACKENDS[NAME] = "numba"
    kernel = SimpleNamespace(train=kernel_on_the_host, fits=lambda widths, count: True, __spec__=None)
    sys.modules[f"spectaxon.training.kernels.{NAME}"] = kernel
    torch.Generator = Generator
    torch.__future__.set_swap_module_params_on_conversion(True)  # so that .to() keeps parameters, as on CUDA


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with Calls(), Operations(), torch.autograd.set_multithreading_enabled(False):
        return (yield)
