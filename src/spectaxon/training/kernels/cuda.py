"""The one-spectrum-at-a-time rule (Eqs. 3-6) in Triton, for one or two hidden layers.

One program trains one member, with its weights and velocities on chip for the whole launch.
"""

# mypy: allow-untyped-defs, allow-incomplete-defs
# (Triton reads a parameter's annotation as its type on the device.)

import os
import tempfile
from itertools import pairwise
from pathlib import Path

import torch
import triton
import triton.language as tl
from torch import Tensor

MAX_WEIGHTS = 2**15  # with their velocities, one multiprocessor's registers
SMALLEST_BLOCK = 16


@triton.jit
def layer_at(member, inputs, outputs, rows, columns):
    """Where a layer's weights are, as a padded block. `inputs` and `outputs` index across each other."""
    return (member * rows + inputs) * columns + outputs, (inputs < rows) & (outputs < columns)


@triton.jit
def train_members(
    w1_at, v1_at, w2_at, v2_at, w3_at, v3_at, inputs, targets, order, rates, momenta, errors,
    epochs, count, n_in, n_first, n_last, n_out,
    IN: tl.constexpr, FIRST: tl.constexpr, LAST: tl.constexpr, OUT: tl.constexpr, DEEP: tl.constexpr,
):  # fmt: skip
    """Trains the member that the program's id names, for all epochs.

    `w` and `v` are each layer's weights and velocities. The `n_` are the widths of the input, first hidden,
    last hidden and output layers, and the capitals their padded sizes. `DEEP` means two hidden layers.
    """
    member = tl.program_id(0).to(tl.int64)
    i, a, b, o = tl.arange(0, IN), tl.arange(0, FIRST), tl.arange(0, LAST), tl.arange(0, OUT)
    # Layers alternate in orientation, so that each sum comes out along the axis that the next one takes.
    if DEEP:
        at1, in1 = layer_at(member, i[:, None], a[None, :], n_in, n_first)
        at2, in2 = layer_at(member, a[None, :], b[:, None], n_first, n_last)
        w2, v2 = tl.load(w2_at + at2, in2, 0.0), tl.load(v2_at + at2, in2, 0.0)
    else:
        at1, in1 = layer_at(member, i[None, :], b[:, None], n_in, n_last)
    at3, in3 = layer_at(member, b[:, None], o[None, :], n_last, n_out)
    w1, v1 = tl.load(w1_at + at1, in1, 0.0), tl.load(v1_at + at1, in1, 0.0)
    w3, v3 = tl.load(w3_at + at3, in3, 0.0), tl.load(v3_at + at3, in3, 0.0)

    order += member * epochs * count
    spectrum = tl.load(order)
    for epoch in range(epochs):
        rate, momentum = tl.load(rates + epoch), tl.load(momenta + epoch)
        squares = tl.zeros([OUT], tl.float32)
        for step in range(count):
            x = tl.load(inputs + spectrum * n_in + i, i < n_in, 0.0)
            target = tl.load(targets + spectrum * n_out + o, o < n_out, 0.0)
            # Fetched a step ahead, so that the next loads do not wait for their address.
            spectrum = tl.load(order + tl.minimum(epoch * count + step + 1, epochs * count - 1))
            if DEEP:
                first = tl.where(a < n_first, tl.sigmoid(tl.sum(w1 * x[:, None], 0)), 0.0)
                last = tl.where(b < n_last, tl.sigmoid(tl.sum(w2 * first[None, :], 1)), 0.0)
            else:
                last = tl.where(b < n_last, tl.sigmoid(tl.sum(w1 * x[None, :], 1)), 0.0)
            output = tl.where(o < n_out, tl.sigmoid(tl.sum(w3 * last[:, None], 0)), 0.0)
            miss = output - target
            squares += miss * miss
            d_output = rate * miss * output * (1 - output)
            d_last = tl.sum(w3 * d_output[None, :], 1) * last * (1 - last)
            v3 = momentum * v3 + last[:, None] * d_output[None, :]
            if DEEP:
                d_first = tl.sum(w2 * d_last[:, None], 0) * first * (1 - first)
                v2 = momentum * v2 + d_last[:, None] * first[None, :]
                v1 = momentum * v1 + x[:, None] * d_first[None, :]
                w2 -= v2
            else:
                v1 = momentum * v1 + d_last[:, None] * x[None, :]
            w1 -= v1
            w3 -= v3
        tl.store(errors + member * epochs + epoch, tl.sum(squares, 0) / (2 * count))

    tl.store(w1_at + at1, w1, in1)
    tl.store(v1_at + at1, v1, in1)
    tl.store(w3_at + at3, w3, in3)
    tl.store(v3_at + at3, v3, in3)
    if DEEP:
        tl.store(w2_at + at2, w2, in2)
        tl.store(v2_at + at2, v2, in2)


def blocks(widths: list[int]) -> list[int]:
    """Each width padded to a power of two, as Triton's blocks must be."""
    return [max(triton.next_power_of_2(width), SMALLEST_BLOCK) for width in widths]


def padded_weights(widths: list[int]) -> int:
    """How many weights a member holds on chip, with the padding."""
    return sum(inputs * outputs for inputs, outputs in pairwise(blocks(widths)))


def fits(widths: list[int]) -> bool:
    """Whether this kernel can train layers of `widths`, inputs first."""
    return len(widths) in (3, 4) and padded_weights(widths) <= MAX_WEIGHTS


def launch_options(widths: list[int]) -> dict[str, int]:
    """The compile-time arguments of `train_members` for layers of `widths`."""
    size = blocks(widths)
    warps = 8 if padded_weights(widths) > 3 * 2**12 else 4
    return {
        "IN": size[0],
        "FIRST": size[1],
        "LAST": size[-2],
        "OUT": size[-1],
        "DEEP": len(size) == 4,
        "num_warps": warps,
    }


def train(
    weights: list[Tensor],
    velocities: list[Tensor],
    inputs: Tensor,
    targets: Tensor,
    order: Tensor,
    rates: Tensor,
    momenta: Tensor,
) -> Tensor:
    """As `cpu.train`, for tensors on a CUDA device."""
    if not os.access(Path.home(), os.W_OK):  # Triton cannot compile without a cache folder
        os.environ.setdefault("TRITON_CACHE_DIR", tempfile.mkdtemp())
    widths = [inputs.shape[1], *(layer.shape[2] for layer in weights)]
    members, epochs, count = order.shape
    errors = inputs.new_empty(members, epochs)
    layers = []
    for layer in (0, 1, -1):  # with one hidden layer, the kernel ignores the second of these
        layers += [weights[layer], velocities[layer]]
    data = [tensor.contiguous() for tensor in (inputs, targets, order, rates, momenta)]
    sizes = epochs, count, widths[0], widths[1], widths[-2], widths[-1]
    with torch.cuda.device_of(inputs):
        train_members[(members,)](*layers, *data, errors, *sizes, **launch_options(widths))
    return errors.double()
