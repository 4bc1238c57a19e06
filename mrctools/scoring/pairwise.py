"""`compare`'s test for many pairs of systems at once, and Holm's correction."""

from collections.abc import Mapping, Sequence

lazy import numpy as np

from mrctools.scoring.intervals import paired_p
from mrctools.scoring.summary import Sample


def pairwise_p(samples: Sequence[Sample]) -> dict[tuple[int, int], float]:
    """The p-value of each pair (i, j), i < j, of samples on the same questions. 1 if nothing can be told."""
    subset = samples[0].subset
    pairs = [(i, j) for i in range(len(samples)) for j in range(i + 1, len(samples))]
    if subset.clusters.count < 2:
        return dict.fromkeys(pairs, 1.0)
    numbers: dict[object, int] = {}
    groups = np.array([numbers.setdefault(group, len(numbers)) for group in subset.clusters.groups])
    scores = np.array([np.mean(sample.values, axis=0) for sample in samples])  # [system, question]
    means = scores.mean(1)
    # A difference's residuals are the difference of the residuals, so each system is summed by group once.
    sums = np.array([np.bincount(groups, row) for row in scores - means[:, None]])  # [system, group]
    variances = [subset.clusters.scaled(((sums - own) ** 2).sum(1)).tolist() for own in sums]
    return {
        (i, j): paired_p(
            float(means[j] - means[i]), variances[i][j], len(numbers), samples[i].means, samples[j].means
        )
        for i, j in pairs
    }


def holm[Key](p_values: Mapping[Key, float]) -> dict[Key, float]:
    """Adjusted, so that the chance of any false finding among them stays within the level."""
    adjusted, highest = {}, 0.0
    for rank, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        highest = adjusted[key] = min(max(highest, (len(p_values) - rank) * p_values[key]), 1.0)
    return adjusted
