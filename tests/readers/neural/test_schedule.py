import pytest

from mrctools.readers.fetsf.settings import FetsfSettings
from mrctools.readers.neural.schedule import plan_epoch, rate_factor


@pytest.mark.parametrize("processes", [1, 3])
def test_an_epoch_has_every_example_and_equal_shares(processes):
    steps = plan_epoch(range(50), range(50), FetsfSettings(batch_size=4, accumulate=2), [0], processes)
    assert {example for step in steps for batch in step for example in batch} == set(range(50))
    assert all(len(step) % processes == 0 for step in steps)


def test_the_rate_rises_and_then_falls():
    assert [rate_factor(step, 5, 0.2) for step in range(5)] == [0.5, 1, 0.75, 0.5, 0.25]
