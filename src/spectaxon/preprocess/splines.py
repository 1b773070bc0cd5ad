"""The asteroid paper's interpolation (its Sect. 2): the mean of a PCHIP and a cubic spline."""

import torch
from torch import Tensor


def interpolate(x: Tensor, y: Tensor, at: Tensor) -> Tensor:
    """From knots `x` and `y`, [objects, knots ≥ 4], to [objects, len(at)]. The end pieces extrapolate.

    Both curves are cubic Hermite polynomials, so their mean is the one with their mean slopes.
    """
    width = x.diff()
    secant = y.diff() / width
    slope = (_pchip_slopes(width, secant) + _spline_slopes(width, secant)) / 2

    # For each point, the piece that it lies on and how far along.
    piece = torch.searchsorted(x, at.expand(len(x), -1).contiguous())
    piece = (piece - 1).clamp(0, x.shape[1] - 2)
    piece_width = width.gather(1, piece)
    along = (at - x.gather(1, piece)) / piece_width
    mean_slope = secant.gather(1, piece)
    start_slope = slope.gather(1, piece)
    end_slope = slope.gather(1, piece + 1)

    quadratic = 3 * mean_slope - 2 * start_slope - end_slope
    cubic = start_slope + end_slope - 2 * mean_slope
    return y.gather(1, piece) + piece_width * along * (start_slope + along * (quadratic + along * cubic))


def _pchip_slopes(width: Tensor, secant: Tensor) -> Tensor:
    """Fritsch & Butland 1984: a weighted harmonic mean of the secants, and zero at an extremum."""
    before, after = secant[:, :-1], secant[:, 1:]
    weight_before = 2 * width[:, 1:] + width[:, :-1]
    weight_after = width[:, 1:] + 2 * width[:, :-1]
    monotone = before * after > 0
    divisor = torch.where(monotone, weight_before * after + weight_after * before, 1.0)
    inner = torch.where(monotone, (weight_before + weight_after) * before * after / divisor, 0.0)
    return torch.cat([_pchip_end(width, secant, 0, 1), inner, _pchip_end(width, secant, -1, -2)], 1)


def _pchip_end(width: Tensor, secant: Tensor, near: int, far: int) -> Tensor:
    """The slope [objects, 1] of the parabola through an end's three knots, limited so as not to overshoot."""
    near_width, far_width = width[:, near, None], width[:, far, None]
    near_secant, far_secant = secant[:, near, None], secant[:, far, None]
    slope = ((2 * near_width + far_width) * near_secant - near_width * far_secant) / (near_width + far_width)
    overshoots = (near_secant.sign() != far_secant.sign()) & (slope.abs() > 3 * near_secant.abs())
    slope = torch.where(overshoots, 3 * near_secant, slope)
    return torch.where(slope.sign() != near_secant.sign(), 0.0, slope)


def _spline_slopes(width: Tensor, secant: Tensor) -> Tensor:
    """A continuous second derivative, with not-a-knot ends: a tridiagonal system with a row per knot."""
    first_diagonal, first_beside, first_value = _not_a_knot(width, secant, 0, 1)
    last_diagonal, last_beside, last_value = _not_a_knot(width, secant, -1, -2)
    left, right = width[:, :-1], width[:, 1:]
    diagonal = torch.cat([first_diagonal, 2 * (left + right), last_diagonal], 1)
    above = torch.cat([first_beside, left], 1)
    below = torch.cat([right, last_beside], 1)
    matrix = diagonal.diag_embed() + above.diag_embed(1) + below.diag_embed(-1)
    values = torch.cat([first_value, 3 * (right * secant[:, :-1] + left * secant[:, 1:]), last_value], 1)
    return torch.linalg.solve(matrix, values[..., None])[..., 0]


def _not_a_knot(width: Tensor, secant: Tensor, near: int, far: int) -> tuple[Tensor, Tensor, Tensor]:
    """The row that makes an end's two pieces one cubic: its diagonal, the entry beside it, and its value."""
    near_width, far_width = width[:, near, None], width[:, far, None]
    near_term = (3 * near_width + 2 * far_width) * far_width * secant[:, near, None]
    far_term = near_width * near_width * secant[:, far, None]
    both_widths = near_width + far_width
    return far_width, both_widths, (near_term + far_term) / both_widths
