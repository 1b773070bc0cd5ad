"""The asteroid paper's interpolation (its Sect. 2): the mean of a PCHIP and a cubic spline."""

import torch
from torch import Tensor


def interpolate(x: Tensor, y: Tensor, at: Tensor) -> Tensor:
    """From knots [objects, knots ≥ 4] to [objects, len(at)]. The end pieces extrapolate.

    Both curves are cubic Hermite polynomials, so their mean is the one with their mean slopes.
    """
    width, secant = x.diff(), y.diff() / x.diff()
    slope = (_pchip_slopes(width, secant) + _spline_slopes(width, secant)) / 2
    piece = (torch.searchsorted(x, at.expand(len(x), -1).contiguous()) - 1).clamp(0, x.shape[1] - 2)
    h, mean, first, last = (v.gather(1, piece) for v in (width, secant, slope[:, :-1], slope[:, 1:]))
    t = (at - x.gather(1, piece)) / h
    return y.gather(1, piece) + h * t * (
        first + t * (3 * mean - 2 * first - last + t * (first + last - 2 * mean))
    )


def _pchip_slopes(width: Tensor, secant: Tensor) -> Tensor:
    """Fritsch & Butland 1984: a weighted harmonic mean of the secants, and zero at an extremum."""
    before, after = secant[:, :-1], secant[:, 1:]
    a, b = 2 * width[:, 1:] + width[:, :-1], width[:, 1:] + 2 * width[:, :-1]
    monotone = before * after > 0
    inner = torch.where(
        monotone, (a + b) * before * after / torch.where(monotone, a * after + b * before, 1.0), 0.0
    )

    def end(near: int, far: int) -> Tensor:
        h, g, s, t = width[:, near], width[:, far], secant[:, near], secant[:, far]
        slope = ((2 * h + g) * s - h * t) / (h + g)
        slope = torch.where((s.sign() != t.sign()) & (slope.abs() > 3 * s.abs()), 3 * s, slope)
        return torch.where(slope.sign() != s.sign(), 0.0, slope)[:, None]

    return torch.cat([end(0, 1), inner, end(-1, -2)], 1)


def _spline_slopes(width: Tensor, secant: Tensor) -> Tensor:
    """A continuous second derivative, with not-a-knot ends."""

    def end(near: int, far: int) -> tuple[Tensor, Tensor, Tensor]:
        h, g, s, t = (v[:, i, None] for v in (width, secant) for i in (near, far))
        return g, h + g, ((3 * h + 2 * g) * g * s + h * h * t) / (h + g)

    (first, second, start), (last, last_but_one, stop) = end(0, 1), end(-1, -2)
    left, right = width[:, :-1], width[:, 1:]
    matrix = (
        torch.cat([first, 2 * (left + right), last], 1).diag_embed()
        + torch.cat([second, left], 1).diag_embed(1)
        + torch.cat([right, last_but_one], 1).diag_embed(-1)
    )
    values = torch.cat([start, 3 * (right * secant[:, :-1] + left * secant[:, 1:]), stop], 1)
    return torch.linalg.solve(matrix, values[..., None])[..., 0]
