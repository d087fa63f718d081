import pytest

from osce.runtime.time_left import TimeLeft, progress_in_words


def estimates(*looks):
    """Each look is a time in seconds, and the share that was then done."""
    times = iter(at for at, _ in looks)
    time_left = TimeLeft(lambda: next(times))
    return [time_left(share) for _, share in looks]


def test_steady_work_has_its_true_time_left_once_it_has_been_watched_for_a_second():
    assert estimates((0, None), (5, 0.1), (5.5, 0.11), (10, 0.2), (45, 0.9)) == [None, None, None, 40, 5]


def test_a_slow_start_is_forgotten_and_a_stall_is_not():
    assert estimates((0, 0), (30, 0.1), (31, 0.2), (33, 0.4), (39, 0.4))[-2:] == [6, 24]


def test_each_stage_has_its_own_pace():
    assert estimates((0, 0), (1, 0.9), (2, 0.1), (12, 0.2), (13, None), (14, 0.5))[2:] == [None, 80, None, None]


@pytest.mark.parametrize(
    ("share", "seconds", "words"),
    [
        (None, None, "Sampling"),
        (0.29, None, "Sampling: 29%"),
        (0.999, 0.2, "Sampling: 99%, a few seconds left"),
        (0.5, 34, "Sampling: 50%, about 30 seconds left"),
        (0.5, 56, "Sampling: 50%, about 1 minute left"),
        (0.5, 400, "Sampling: 50%, about 7 minutes left"),
        (0.5, 10_000, "Sampling: 50%, about 3 hours left"),
        (1, 0, "Sampling: 100%"),
    ],
)
def test_progress_is_said_no_more_exactly_than_it_is_known(share, seconds, words):
    assert progress_in_words("Sampling", share, seconds) == words
