"""The one-spectrum-at-a-time rule (Eqs. 3-6) in Triton, for one or two hidden layers.

One program trains one member. Its later layers stay in registers for the whole launch. The first layer would
not fit beside them, so it is held in Gram form, where a step changes only one row in memory.

With the spectra as the rows of X, and W and V as they were at the launch, the first layer is

    weights  = W − reach₀ V − Xᵀ (settled + reach × moving)
    velocity =     fade₀ V + Xᵀ (fade × moving)

`settled` and `moving` have a row per spectrum, as it was when that spectrum last came up. `fade` is the
product of the momenta since then, and `reach` is the sum of those products. So a spectrum's sums need only
its rows of X W, X V and the Gram matrix X Xᵀ.

Every matrix is padded and cut into strips of columns, [strips, rows, columns in a strip]. Triton then gives
each thread a square of it, so the vectors along its two sides take the fewest registers. One with a row
per spectrum is first cut into chunks of rows, which a step takes in turn.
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
from torch.nn.functional import pad

MAX_WEIGHTS = 3 * 2**13  # after the first layer; with their velocities, 3/4 of a multiprocessor's registers
MAX_SPECTRA = 4096  # a step reads a row for each
SMALLEST_BLOCK = 16
STRIP = tl.constexpr(64)


@triton.jit
def strips(row, rows, COLUMNS: tl.constexpr):
    """Where the numbers of some `row` lie, in a matrix of `rows` × `COLUMNS`."""
    WIDTH: tl.constexpr = min(COLUMNS, STRIP)
    strip, column = tl.arange(0, COLUMNS // WIDTH)[:, None, None], tl.arange(0, WIDTH)[None, None, :]
    return (strip * rows + row) * WIDTH + column


@triton.jit
def whole(matrices, number, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """Where one of the `matrices` lies, strip below strip.

    Of three axes, Triton's versions prefer different ones.
    """
    WIDTH: tl.constexpr = min(COLUMNS, STRIP)
    row, column = tl.arange(0, ROWS * COLUMNS // WIDTH)[:, None], tl.arange(0, WIDTH)[None, :]
    return matrices + number * ROWS * COLUMNS + row * WIDTH + column


@triton.jit
def load_matrix(matrices, number, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """[strips, rows, columns in a strip]."""
    WIDTH: tl.constexpr = min(COLUMNS, STRIP)
    return tl.reshape(tl.load(whole(matrices, number, ROWS, COLUMNS)), [COLUMNS // WIDTH, ROWS, WIDTH])


@triton.jit
def store_matrix(matrices, number, values):
    """The reverse of `load_matrix`."""
    at = whole(matrices, number, values.shape[1], values.shape[0] * values.shape[2])
    tl.store(at, tl.reshape(values, at.shape))


@triton.jit
def row_sums(values):
    """[1, rows, 1]."""
    return tl.sum(tl.sum(values, 0, keep_dims=True), 2, keep_dims=True)


@triton.jit
def learnt_sums(
    gram, settled, moving, clock, next_clock, spectrum, momentum, rows,
    FIRST: tl.constexpr, CHUNK: tl.constexpr,
):  # fmt: skip
    """What this launch's steps take from a spectrum's first sums. Writes the next step's reach and fade."""
    in_chunk = tl.arange(0, CHUNK)[None, :, None]
    total = tl.zeros(strips(in_chunk, CHUNK, FIRST).shape, tl.float32)
    for chunk in range(rows // CHUNK):
        row = chunk * CHUNK + in_chunk
        reach, fade = tl.load(clock + row), momentum * tl.load(clock + rows + row)
        learnt = tl.fma(
            reach, load_matrix(moving, chunk, CHUNK, FIRST), load_matrix(settled, chunk, CHUNK, FIRST)
        )
        total = tl.fma(tl.load(gram + spectrum * rows + row), learnt, total)
        tl.store(next_clock + row, tl.where(row == spectrum, 0.0, reach + fade))
        tl.store(next_clock + rows + row, tl.where(row == spectrum, 1.0, fade))
    return tl.sum(total, 1, keep_dims=True)


@triton.jit(do_not_specialize=["order", "rates", "momenta", "epochs", "count"])
def train_members(
    xw, xv, gram, settled, moving, clocks, w2_at, v2_at, w3_at, v3_at,
    targets, order, rates, momenta, errors, epochs, count, rows,
    N_FIRST: tl.constexpr, N_SECOND: tl.constexpr, N_OUT: tl.constexpr,
    FIRST: tl.constexpr, SECOND: tl.constexpr, OUT: tl.constexpr, DEEP: tl.constexpr, CHUNK: tl.constexpr,
):  # fmt: skip
    """Trains the member that the program's id names, for all epochs.

    `w` and `v` are the later layers' weights and velocities, each with a row per node of the second layer.
    Unless the network is `DEEP`, that is its output. The `N_` are the layers' widths, followed by their
    padded sizes; `rows` is `count` padded. `clocks` holds reach and fade twice, so that no step writes what
    it reads.
    """
    member = tl.program_id(0).to(tl.int64)
    xw, xv = xw + member * rows * FIRST, xv + member * rows * FIRST
    settled, moving = settled + member * rows * FIRST, moving + member * rows * FIRST
    clocks += member * 4 * rows
    order += member * epochs * count
    a, b = strips(0, 1, FIRST), tl.arange(0, SECOND)[None, :, None]
    o = strips(0, 1, OUT) if DEEP else b
    w2, v2 = load_matrix(w2_at, member, SECOND, FIRST), load_matrix(v2_at, member, SECOND, FIRST)
    if DEEP:
        w3, v3 = load_matrix(w3_at, member, SECOND, OUT), load_matrix(v3_at, member, SECOND, OUT)

    spectrum = tl.load(order)
    for epoch in range(epochs):
        rate, momentum = tl.load(rates + epoch), tl.load(momenta + epoch)
        squares = tl.zeros(o.shape, tl.float32)
        for step in range(epoch * count, (epoch + 1) * count):
            clock, next_clock = clocks + step % 2 * 2 * rows, clocks + (step + 1) % 2 * 2 * rows
            own = spectrum // CHUNK * CHUNK * FIRST + strips(spectrum % CHUNK, CHUNK, FIRST)
            learnt = learnt_sums(
                gram, settled, moving, clock, next_clock, spectrum, momentum, rows, FIRST, CHUNK
            )
            # The row after the last spectrum never comes up, so it keeps reach₀ and fade₀.
            sums = tl.load(xw + own) - tl.load(clock + count) * tl.load(xv + own) - learnt
            first = tl.where(a < N_FIRST, tl.sigmoid(sums), 0.0)
            second = tl.where(b < N_SECOND, tl.sigmoid(row_sums(w2 * first)), 0.0)
            output = second
            if DEEP:
                output = tl.where(o < N_OUT, tl.sigmoid(tl.sum(w3 * second, 1, keep_dims=True)), 0.0)

            miss = output - tl.load(targets + spectrum * N_OUT + o, o < N_OUT, 0.0)
            squares += miss * miss
            d_output = rate * miss * output * (1 - output)
            d_second = d_output
            if DEEP:
                d_second = row_sums(w3 * d_output) * second * (1 - second)
                v3 = tl.fma(second, d_output, momentum * v3)
                w3 -= v3
            d_first = tl.sum(w2 * d_second, 1, keep_dims=True) * first * (1 - first)
            v2 = tl.fma(d_second, first, momentum * v2)
            w2 -= v2

            was_moving = tl.load(moving + own)
            so_far = tl.fma(tl.load(clock + spectrum), was_moving, tl.load(settled + own))
            velocity = tl.fma(momentum * tl.load(clock + rows + spectrum), was_moving, d_first)
            spectrum = tl.load(order + tl.minimum(step + 1, epochs * count - 1))
            tl.debug_barrier()  # every thread has read the row
            tl.store(moving + own, velocity)
            tl.store(settled + own, so_far + velocity)
            tl.debug_barrier()  # and will see it changed
        tl.store(errors + member * epochs + epoch, tl.sum(squares) / (2 * count))

    store_matrix(w2_at, member, w2)
    store_matrix(v2_at, member, v2)
    if DEEP:
        store_matrix(w3_at, member, w3)
        store_matrix(v3_at, member, v3)


def padded(width: int) -> int:
    """To a power of two, as Triton's blocks must be."""
    return max(triton.next_power_of_2(width), SMALLEST_BLOCK)


def weights_in_registers(widths: list[int]) -> int:
    """How many a member holds, with the padding."""
    return sum(padded(inputs) * padded(outputs) for inputs, outputs in pairwise(widths[1:]))


def fits(widths: list[int], count: int) -> bool:
    """Whether this kernel can train layers of `widths`, inputs first, on `count` spectra."""
    return len(widths) in (3, 4) and weights_in_registers(widths) <= MAX_WEIGHTS and count <= MAX_SPECTRA


def launch_options(widths: list[int]) -> tuple[dict[str, int], dict[str, int]]:
    """For layers of `widths`: the constants of `train_members`, and the compiler's options."""
    held = weights_in_registers(widths)
    warps = 8 if held > 2**12 else 4
    per_thread = 8 if held > 2**13 else 16  # of a chunk's values, by the registers that are left
    constants = {
        "DEEP": len(widths) == 4,
        "CHUNK": min(max(32 * warps * per_thread // padded(widths[1]), 1), 64),
    }
    for name, width in (("FIRST", widths[1]), ("SECOND", widths[2]), ("OUT", widths[-1])):
        constants |= {f"N_{name}": width, name: padded(width)}
    # Left to itself, the assembler may settle for 32 registers, and not every Triton fuses by default.
    return constants, {"num_warps": warps, "num_stages": 1, "maxnreg": 255, "enable_fp_fusion": True}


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
    constants, options = launch_options(widths)
    members, epochs, count = order.shape
    chunk = constants["CHUNK"]
    rows = (count // chunk + 1) * chunk

    x = pad(inputs.double(), (0, 0, 0, rows - count))  # in float64, which TF32 does not touch
    xw, xv = (
        _to_strips((x @ first.double()).float().reshape(-1, chunk, widths[1]), chunk)
        for first in (weights[0], velocities[0])
    )
    settled, moving = torch.zeros_like(xw), torch.zeros_like(xw)
    clocks = inputs.new_zeros(members, 2, 2, rows)
    clocks[:, :, 1] = 1
    later = [weights[1].mT, velocities[1].mT, *weights[2:], *velocities[2:]]
    held = [_to_strips(layer, constants["SECOND"]) for layer in later]

    errors = inputs.new_empty(members, epochs)
    layers = xw, xv, (x @ x.T).float(), settled, moving, clocks, *held[:2], *held[-2:]
    data = [tensor.contiguous() for tensor in (targets, order.int(), rates, momenta)]
    with torch.cuda.device_of(inputs):
        train_members[(members,)](*layers, *data, errors, epochs, count, rows, **constants, **options)

    for layer, trained in zip(later, held, strict=True):
        layer.copy_(_from_strips(trained, *layer.shape[1:]))
    reach, fade = clocks[:, epochs * count % 2, :, :, None].double().unbind(1)
    settled, moving = (
        _from_strips(each, chunk, widths[1]).reshape(members, rows, -1) for each in (settled, moving)
    )
    weights[0] -= reach[:, count, None] * velocities[0] + x.T @ (settled + reach * moving)
    velocities[0].copy_(fade[:, count, None] * velocities[0] + x.T @ (fade * moving))
    return errors.double()


def _to_strips(matrices: Tensor, rows: int) -> Tensor:
    """From [matrices, up to `rows`, columns] to [matrices, strips, rows, columns in a strip]."""
    _, height, width = matrices.shape
    filled = pad(matrices, (0, padded(width) - width, 0, rows - height))
    return filled.unflatten(2, (-1, min(padded(width), STRIP.value))).transpose(1, 2).contiguous()


def _from_strips(cut: Tensor, rows: int, columns: int) -> Tensor:
    return cut.transpose(1, 2).flatten(2)[:, :rows, :columns]
