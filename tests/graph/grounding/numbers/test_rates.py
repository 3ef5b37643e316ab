"""A short run of benchmarks/number_check.py."""

from benchmarks.number_check import LEAST_CAUGHT, MOST_FALSE_ALARMS, gold_results, measure


async def test_generated_answers_are_told_from_their_corrupted_twins(postgres):
    score = measure(await gold_results(postgres), seed=1, rounds=3, earlier=0, with_schema=False)
    assert score.right > 900
    assert score.false_alarms <= MOST_FALSE_ALARMS, score.alarms
    assert score.catch_rate() >= LEAST_CAUGHT, score.misses
