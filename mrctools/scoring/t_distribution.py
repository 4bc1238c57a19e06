"""Student's t distribution. Importing SciPy for it would take longer than scoring does."""

from functools import cache
from math import exp, lgamma, log, log1p, pi


def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method."""
    value, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        term = x * (-(a + m) * (a + b + m) if step % 2 else m * (b - m)) / ((a + step - 1) * (a + step))
        lower = 1 / ((1 + term * lower) or 1e-300)
        upper = (1 + term / upper) or 1e-300
        value *= upper * lower
        if step % 2 and abs(upper * lower - 1) < 1e-15:
            break
    return 1 / value


def p_value(t: float, freedom: float) -> float:
    """The chance of a statistic at least this far from zero, on either side."""
    ratio = t * t / freedom
    if not ratio:
        return 1.0
    a, x = freedom / 2, 1 / (1 + ratio)
    front = exp(lgamma(a + 0.5) - lgamma(a) - log(pi) / 2 - (a + 0.5) * log1p(ratio) + log(ratio) / 2)
    if x < (a + 1) / (a + 2.5):
        return front * _beta_fraction(a, 0.5, x) / a
    return 1 - 2 * front * _beta_fraction(0.5, a, ratio * x)


@cache
def critical_value(confidence: float, freedom: float) -> float:
    """The t within which `confidence`, from 0 to 1, of the distribution lies."""
    scale = exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2) - log(freedom * pi) / 2)
    # The tail is convex, so Newton's method climbs from zero to the root without overshooting.
    t, step = 0.0, 1.0
    while step > 1e-10 * t:
        density = scale * exp(-(freedom + 1) / 2 * log1p(t * t / freedom))
        step = (p_value(t, freedom) - (1 - confidence)) / (2 * density)
        t += step
    return t
