"""Both kernels against Eqs. 3-6, written out here in float64 with autograd for the gradient."""

import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
import torch

from spectaxon.data.order import shuffled
from spectaxon.training.kernels import cpu
from spectaxon.training.kernels.rule import CompiledRule, find_kernel, missing_tool
from spectaxon.training.schedule import ramp

TOPOLOGIES = [[30], [60], [120], [30, 30], [60, 60], [120, 120]]


def problem(hidden, count, n_inputs=744, members=1):
    generator = torch.Generator().manual_seed(0)
    weights = [
        0.6 * torch.rand(members, a, b, generator=generator) - 0.3
        for a, b in pairwise([n_inputs, *hidden, 51])
    ]
    return (
        weights,
        0.2 * torch.randn(count, n_inputs, generator=generator),
        torch.rand(count, 51, generator=generator) ** 20,
    )


def equation_6(weights, inputs, targets, order, rates, momenta):
    weights = [layer.double().requires_grad_() for layer in weights]
    steps, errors = [torch.zeros_like(layer) for layer in weights], torch.zeros(order.shape)
    for epoch, (eta, alpha) in enumerate(zip(rates, momenta, strict=True)):
        for k in order[epoch]:
            output = inputs[k].double()
            for layer in weights:
                output = torch.sigmoid(output @ layer)
            errors[epoch, k] = error = 0.5 * (output - targets[k]).square().sum()
            steps = [
                -eta * g + alpha * step
                for g, step in zip(torch.autograd.grad(error, weights), steps, strict=True)
            ]
            weights = [
                (layer + step).detach().requires_grad_() for layer, step in zip(weights, steps, strict=True)
            ]
    return weights, errors.detach().mean(1)


def check(kernel, device, hidden, count, epochs, **shape):
    start, inputs, targets = problem(hidden, count, **shape)
    order = shuffled(0, len(start[0]), range(epochs), count, torch.device("cpu"))
    rates, momenta = (top * ramp(range(epochs), epochs - 2) for top in (0.1, 0.5))
    weights = [layer.to(device, copy=True) for layer in start]
    rule = CompiledRule(
        kernel, weights, [torch.zeros_like(x) for x in weights], inputs.to(device), targets.to(device)
    )
    # In two calls, so that the velocities have to carry over.
    errors = torch.cat(
        [rule(order[:, part].to(device), rates[part], momenta[part]) for part in (slice(2), slice(2, None))],
        1,
    )
    for member in range(len(order)):
        expected, curve = equation_6(
            [x[member] for x in start], inputs, targets, order[member], rates, momenta
        )
        assert (expected[0] - start[0][member]).abs().max() > 5e-4
        for ours, theirs in zip(weights, expected, strict=True):
            assert (ours[member].cpu() - theirs).abs().max() < 1e-4
        torch.testing.assert_close(errors[member].float().cpu(), curve, rtol=1e-4, atol=0)


@pytest.mark.parametrize("hidden", TOPOLOGIES, ids=str)
def test_numba_kernel_follows_equation_6(hidden):
    check(cpu, "cpu", hidden, count=64, epochs=8)


@pytest.mark.parametrize("hidden", [[], [33], [40, 7, 65]], ids=str)
def test_numba_kernel_takes_any_depth_several_members_and_more_spectra_than_inputs(hidden):
    check(cpu, "cpu", hidden, count=20, epochs=5, n_inputs=9, members=3)


SHAPES = [
    *((hidden, {"count": 51}) for hidden in TOPOLOGIES),
    ([20, 50], {"count": 25, "members": 2}),
    ([130, 20], {"count": 16, "members": 2}),
    ([200], {"count": 70, "n_inputs": 9}),
]
WHERE = pytest.param("cuda", marks=pytest.mark.cuda) if torch.cuda.is_available() else "cpu"


@pytest.mark.parametrize("where", [WHERE])
@pytest.mark.parametrize(("hidden", "shape"), SHAPES, ids=str)
def test_triton_kernel_follows_equation_6(hidden, shape, where):
    """On the GPU if there is one, and otherwise in Triton's interpreter, which needs 3.8 for NumPy 2.4."""
    pytest.importorskip("triton", "3.8" if where == "cpu" else None)
    check(find_kernel("cuda", [744, *hidden, 51], shape["count"]), where, hidden, epochs=5, **shape)


@pytest.mark.parametrize("architecture", ["sm_80", "sm_86", "sm_90"])
def test_triton_kernel_keeps_its_weights_in_a_real_gpus_registers(architecture, monkeypatch, tmp_path):
    pytest.importorskip("triton")
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    printed = subprocess.check_output(
        [sys.executable, Path(__file__).with_name("triton_build.py"), architecture]
    )
    *smaller, largest = map(json.loads, printed.splitlines())
    assert [build["hidden"] for build in (*smaller, largest)] == TOPOLOGIES
    assert [(build["LDL"], build["STL"]) for build in smaller] == [(0, 0)] * 5
    # A thread holds 96 weights and 96 velocities, and each update takes a fused multiply-add for each weight.
    assert largest["registers"] > 192 and largest["FFMA"] > 96
    assert largest["LDL"] < 80 and largest["STL"] < 60


def test_triton_needs_a_c_compiler(monkeypatch, tmp_path):
    pytest.importorskip("triton")
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "C compiler" in missing_tool("cuda") and not missing_tool("cpu")
    monkeypatch.setenv("CC", sys.executable)
    assert "C compiler" not in missing_tool("cuda")


def test_shapes_and_devices_without_a_kernel():
    assert find_kernel("mps", [744, 30, 51], 64) is None
    assert find_kernel("cuda", [744, 256, 256, 51], 64) is None
    assert find_kernel("cuda", [744, 120, 120, 51], 6400) is None
    assert find_kernel("cuda", [744, 30, 30, 30, 51], 64) is None


def test_orders_are_uniform_permutations_that_follow_from_seed_member_and_epoch():
    cpu_device = torch.device("cpu")
    order = shuffled(0, 2, range(4000), 8, cpu_device)
    assert (order.sort().values == torch.arange(8)).all()
    assert torch.equal(order[:1, 100:110], shuffled(0, 1, range(100, 110), 8, cpu_device))
    for other in (order[1], shuffled(1, 1, range(4000), 8, cpu_device)[0], order[0].roll(1, 0)):
        assert (other == order[0]).float().mean() == pytest.approx(1 / 8, abs=0.01)
    assert (torch.nn.functional.one_hot(order[0]).float().mean(0) - 1 / 8).abs().max() < 0.025
