import json

import numpy as np
import pytest
import statsmodels.api as sm
from cases import graded
from scipy import stats

import mrctools
from mrctools.scoring.intervals import Clusters, across_questions, across_seeds, paired_test
from mrctools.scoring.t_distribution import critical_value, p_value


@pytest.mark.parametrize("freedom", [1, 1.3, 2, 4, 14, 99.5, 998, 90_000, 2_000_000])
def test_students_t_agrees_with_scipy(freedom):
    for level in (0.5, 0.9, 0.95, 0.99, 0.9999):
        assert critical_value(level, freedom) == pytest.approx(
            stats.t.ppf((1 + level) / 2, freedom), rel=1e-7
        )
    for t in (0, 1e-4, 0.5, 1.7, -2.5, 12):
        assert p_value(t, freedom) == pytest.approx(2 * stats.t.sf(abs(t), freedom), rel=1e-7)


def test_seeds_get_a_t_interval_across_them(cli, save):
    gold, predictions = graded(100)
    files = [save(f"{n}.json", predictions(range(n))) for n in (70, 72, 74)]
    result = json.loads(cli("score", *files, save("gold.json", gold), "--json").stdout)
    assert result["intervals"]["em"] == pytest.approx([72 - 4.97, 72 + 4.97], abs=0.005)
    assert result["deviations"]["em"] == pytest.approx(2)
    assert "3 seeds of one system" in cli("score", *files, "gold.json").stdout
    assert mrctools.score(files[0], gold).deviation("em") is None
    assert mrctools.score([files[0], files[0]], gold).intervals["em"] is None


def test_two_passages_are_two_groups_not_ten_questions():
    gold, predictions = graded(10, group_size=5)
    result = mrctools.score(predictions(range(5)), gold).to_dict()
    assert (result["interval"]["groups"], result["interval"]["degrees_of_freedom"]) == (2, 1)
    assert result["interval"]["half_widths"]["em"] == pytest.approx(635.3, abs=0.05)
    assert result["intervals"]["em"] == (0, 100)


def test_one_group_has_no_interval_and_a_perfect_score_has_a_wide_one():
    gold, predictions = graded(15, group_size=15)
    assert mrctools.score(predictions(range(9)), gold).intervals["em"] is None
    low, high = mrctools.score(predictions(range(15)), graded(15)[0]).intervals["em"]
    assert 70 < low < 82
    assert high == 100


def clustered(random, groups, truth):
    """Unequal groups whose questions are right or wrong together more often than by chance."""
    labels = np.repeat(np.arange(groups), random.integers(1, 13, groups))
    rates = random.beta(3 * truth, 3 * (1 - truth), groups)
    return (random.random(len(labels)) < rates[labels]).astype(float), labels


def fitted(values, labels):
    return sm.OLS(values, np.ones(len(values))).fit(
        cov_type="cluster", cov_kwds={"groups": labels}, use_t=True
    )


def test_the_clustered_interval_and_the_paired_test_agree_with_statsmodels():
    random = np.random.default_rng(0)
    a, labels = clustered(random, 200, 0.6)
    b = np.clip(a + random.normal(0.01, 0.3, len(a)), 0, 1)
    clusters = Clusters(labels.tolist())
    interval = across_questions(a.tolist(), a.mean(), clusters, 0.9)
    assert [interval.low, interval.high] == pytest.approx(fitted(a, labels).conf_int(0.1)[0])
    bounds, p = paired_test([a.tolist()], [b.tolist()], clusters, 0.95)
    assert bounds == pytest.approx(fitted(b - a, labels).conf_int()[0])
    assert p == pytest.approx(fitted(b - a, labels).pvalues[0])


def test_with_no_variance_across_questions_the_test_is_welchs():
    a, b = [0.5, 0.52, 0.57], [0.6, 0.55, 0.66, 0.61]
    _, p = paired_test([[x] * 9 for x in a], [[x] * 9 for x in b], Clusters(range(9)), 0.95)
    assert p == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)


@pytest.mark.parametrize(
    ("groups", "truth", "most"),
    [(15, 0.9, 0.995), (15, 0.6, 0.99), (40, 0.7, 0.98), (60, 0.95, 0.99), (200, 0.7, 0.97)],
)
def test_intervals_cover_the_truth(groups, truth, most):
    random = np.random.default_rng(1)
    covered = 0
    for _ in range(1000):
        values, labels = clustered(random, groups, truth)
        interval = across_questions(values.tolist(), values.mean(), Clusters(labels.tolist()), 0.95)
        covered += interval.low <= truth <= interval.high
    assert 0.93 <= covered / 1000 <= most


def test_intervals_across_seeds_cover_the_truth():
    seeds = np.random.default_rng(2).normal(0.7, 0.02, (2000, 5)).tolist()
    intervals = [across_seeds(runs, 0.95) for runs in seeds]
    assert np.mean([i.low <= 0.7 <= i.high for i in intervals]) == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize(
    ("seeds_a", "seeds_b", "seed_noise"), [(1, 1, 0), (5, 5, 0.02), (5, 1, 0.02), (3, 3, 0.05)]
)
def test_equal_systems_are_seldom_called_different(seeds_a, seeds_b, seed_noise):
    random = np.random.default_rng(3)
    labels = np.repeat(np.arange(60), 3)
    clusters, alarms = Clusters(labels.tolist()), 0
    for _ in range(600):
        sides = []
        for seeds in (seeds_a, seeds_b):
            # Each system has its own strong and weak judgments, which all its seeds share.
            rates = random.uniform(0.3, 0.9, 60)[labels] + random.normal(0, seed_noise, (seeds, 1))
            sides.append((random.random(rates.shape) < rates).astype(float).tolist())
        alarms += paired_test(*sides, clusters, 0.95)[1] < 0.05
    assert alarms / 600 <= 0.07


def test_a_file_and_its_copy_do_not_differ():
    gold, predictions = graded(20)
    result = mrctools.compare(predictions(range(9)), predictions(range(9)), gold).to_dict()
    assert result["metrics"]["f1"] == {"a": 45, "b": 45, "difference": 0, "interval": (0, 0), "p": 1}
    assert result["metrics"]["sp_f1"]["difference"] is None


def test_compare_lists_what_was_fixed_and_broken(cli, save):
    gold, predictions = graded(20)
    for item in gold:
        item["type"] = "early" if item["_id"] < 10 else "late"
    files = [
        "-a",
        save("a.json", predictions({0, 1})),
        "-b",
        save("b.json", predictions({1, 12, 13})),
        save("g.json", gold),
    ]
    result = json.loads(cli("compare", *files, "--json").stdout)
    assert result["metrics"]["em"]["difference"] == pytest.approx(5)
    assert [[change["id"] for change in result[kind]] for kind in ("fixed", "broken")] == [
        ["12", "13"],
        ["0"],
    ]
    assert [(s["value"], s["change"]["difference"]) for s in result["slices"]] == [
        ("late", 20),
        ("early", -10),
    ]
    for style in ("table", "markdown", "latex"):
        assert "+5.00" in cli("compare", *files, "--format", style).stdout


def test_a_question_is_fixed_by_the_mean_of_the_seeds():
    gold, predictions = graded(3)
    seeds = [predictions({0, 1}), predictions({0, 2}), predictions({0, 1})]
    result = mrctools.compare(predictions(()), seeds, gold)
    assert [(change.id, round(change.difference), change.b) for change in result.fixed] == [
        ("0", 100, "张三"),
        ("1", 67, "张三"),
    ]
    assert "seed" in result.interval_kind
    assert "seed" not in mrctools.compare(seeds[0], seeds[1], gold).interval_kind


def test_a_metric_that_one_side_lacks_has_no_difference():
    gold, predictions = graded(3)
    cited = {"answer": predictions({0}), "sp": {"0": [["T", 0]]}}
    result = mrctools.compare(cited, predictions({0}), gold)
    assert (result.metrics["sp_em"].b, result.metrics["sp_em"].difference) == (None, None)
    assert result.changes("sp_em", -1) == []


def test_half_of_the_seeds_neither_fix_nor_break_and_a_change_has_its_size():
    gold, predictions = graded(2)
    half, third = ([predictions({0}), *[predictions(())] * count] for count in (1, 2))
    assert mrctools.compare(predictions(()), half, gold).fixed == []
    assert [round(c.difference) for c in mrctools.compare(half, predictions({0}), gold).fixed] == [50]
    assert [round(c.difference) for c in mrctools.compare(predictions({0}), third, gold).broken] == [-67]
    assert mrctools.compare(half, third, gold).to_dict()["interval"]["confidence"] == 95
