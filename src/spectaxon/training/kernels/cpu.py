"""The one-spectrum-at-a-time rule (Eqs. 3-6) in Numba, for any depth and width.

A layer's weights are stored as [block of LANES outputs, input, LANES]. The loop is bound by cache
traffic, so each update is made in the same pass over the weights as the next spectrum's forward sum.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numba import njit
from torch import Tensor
from torch.nn.functional import pad

from spectaxon.loops import cached
from spectaxon.training.kernels.simd import (
    LANES,
    Vector,
    clip,
    fma,
    full,
    load,
    power_of_two,
    rint,
    spread,
    store,
    total,
)


@njit(inline="always")
def sigmoid(x: Vector) -> Vector:
    """Eq. 4, with exp(-x) = 2**whole × exp(rest) and a Taylor series for the small rest."""
    x = clip(x, full(-40.0), full(40.0))
    whole = rint(x * full(-1.4426950408889634))
    rest = fma(whole, full(-0.6931471805599453), full(0.0) - x)
    series = fma(fma(fma(full(1 / 720), rest, full(1 / 120)), rest, full(1 / 24)), rest, full(1 / 6))
    series = fma(fma(fma(series, rest, full(0.5)), rest, full(1.0)), rest, full(1.0))
    return full(1.0) / fma(series, power_of_two(whole), full(1.0))


@cached
@njit(nogil=True, error_model="numpy")
def train_member(
    weights: np.ndarray,
    velocities: np.ndarray,
    widths: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    rates: np.ndarray,
    momenta: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Trains one member's packed weights and velocities in place, and adds each epoch's Eq. 5 to `errors`.

    `order` lists the spectra of all epochs end to end. `inputs` and `targets` are padded to whole vectors.
    """
    depth, count = len(widths) - 1, len(inputs)
    blocks = np.zeros(depth + 1, np.int64)
    node = np.zeros(depth + 2, np.int64)  # where each layer's nodes start
    link = np.zeros(depth + 1, np.int64)  # where each layer's weights start
    for layer in range(depth + 1):
        blocks[layer] = (widths[layer] + LANES - 1) // LANES
        node[layer + 1] = node[layer] + blocks[layer] * LANES
        if layer:
            link[layer] = link[layer - 1] + blocks[layer] * widths[layer - 1] * LANES
    nodes = np.zeros(2 * node[-1], np.float32)  # this spectrum's outputs, and the last one's
    deltas = np.zeros(node[-1], np.float32)
    now, last = 0, node[-1]

    for step in range(len(order) + 1):
        # Forward for this spectrum, applying the previous one's update on the way.
        spectrum = order[min(step, len(order) - 1)]
        momentum = full(momenta[max(step - 1, 0) // count])
        for j in range(0, node[1], LANES):
            store(nodes, now + j, load(inputs, spectrum * node[1] + j))
        for layer in range(depth):
            at, below, width = link[layer], node[layer], widths[layer]
            for j in range(node[layer + 1], node[layer + 2], LANES):
                delta, net = load(deltas, j), full(0.0)
                for i in range(below, below + width):
                    weight = load(weights, at)
                    if step:
                        velocity = fma(spread(nodes, last + i), delta, momentum * load(velocities, at))
                        weight = weight - velocity
                        store(velocities, at, velocity)
                        store(weights, at, weight)
                    net = fma(spread(nodes, now + i), weight, net)
                    at += LANES
                store(nodes, now + j, sigmoid(net))
        if step == len(order):
            break

        # Backward: η ∂E/∂x for every node.
        epoch = step // count
        for j in range(0, blocks[depth] * LANES, LANES):
            output = load(nodes, now + node[depth] + j)
            miss = output - load(targets, spectrum * blocks[depth] * LANES + j)
            errors[epoch] += total(miss * miss) / (2 * count)
            store(deltas, node[depth] + j, full(rates[epoch]) * miss * output * (full(1.0) - output))
        for layer in range(depth - 1, 0, -1):
            width, first, above, across = widths[layer], link[layer], node[layer + 1], blocks[layer + 1]
            here = node[layer]
            for i in range(0, width, 2):  # two nodes share each load of the deltas
                net, other, k = full(0.0), full(0.0), min(i + 1, width - 1)
                for block in range(across):
                    delta = load(deltas, above + block * LANES)
                    net = fma(load(weights, first + (block * width + i) * LANES), delta, net)
                    other = fma(load(weights, first + (block * width + k) * LANES), delta, other)
                deltas[here + i], deltas[here + k] = total(net), total(other)
            for j in range(here, above, LANES):
                output = load(nodes, now + j)
                store(deltas, j, load(deltas, j) * output * (full(1.0) - output))
        now, last = last, now


def fits(widths: list[int], count: int) -> bool:
    """Whether this kernel can train layers of `widths`, inputs first, on `count` spectra: it always can."""
    return True


def train(
    weights: list[Tensor],
    velocities: list[Tensor],
    inputs: Tensor,
    targets: Tensor,
    order: Tensor,
    rates: Tensor,
    momenta: Tensor,
) -> Tensor:
    """Updates `weights` and `velocities`, each layer [members, inputs, outputs], in place.

    `inputs` and `targets` have a row per spectrum, `order` is [members, epochs, spectra], and `rates` and
    `momenta` are [epochs]. Returns the mean of Eq. 5, [members, epochs].
    """
    widths = np.array([inputs.shape[1], *(layer.shape[2] for layer in weights)])
    packed_weights, packed_velocities = _pack(weights), _pack(velocities)
    errors = torch.zeros(order.shape[:2], dtype=torch.float64)
    wide_inputs = _widen(inputs).numpy()
    # A padded output has no weights, so it is 0.5: with that as its target it has no error.
    wide_targets = _widen(targets, 0.5).numpy()

    def run(member: int) -> None:
        train_member(
            weights=packed_weights[member].numpy(),
            velocities=packed_velocities[member].numpy(),
            widths=widths,
            inputs=wide_inputs,
            targets=wide_targets,
            order=order[member].flatten().numpy(),
            rates=rates.numpy(),
            momenta=momenta.numpy(),
            errors=errors[member].numpy(),
        )

    if len(order) == 1:
        run(0)
    else:
        with ThreadPoolExecutor(torch.get_num_threads()) as threads:
            list(threads.map(run, range(len(order))))
    _unpack(packed_weights, weights)
    _unpack(packed_velocities, velocities)
    return errors


def _widen(values: Tensor, fill: float = 0.0) -> Tensor:
    """Pads the last axis to a whole number of vectors."""
    return pad(values, (0, -values.shape[-1] % LANES), value=fill).contiguous()


def _pack(layers: list[Tensor]) -> Tensor:
    """From [members, inputs, outputs] layers to a row per member, laid out as the module describes."""
    rows = []
    for layer in layers:
        blocks = _widen(layer).unflatten(2, (-1, LANES)).transpose(1, 2)
        rows.append(blocks.flatten(1))
    return torch.cat(rows, 1)


def _unpack(packed: Tensor, layers: list[Tensor]) -> None:
    """The reverse of `_pack`, into `layers` in place."""
    sizes = []
    for layer in layers:
        _, inputs, outputs = layer.shape
        padding = -outputs % LANES
        sizes.append(inputs * (outputs + padding))
    for layer, flat in zip(layers, packed.split(sizes, 1), strict=True):
        blocks = flat.unflatten(1, (-1, layer.shape[1], LANES))
        layer.copy_(blocks.transpose(1, 2).flatten(2)[..., : layer.shape[2]])
