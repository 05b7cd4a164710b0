"""Ten times the rows and the options."""

from collections.abc import Iterator

from timing import Figure, measured_run

ALONE = "seed=11", "evaluate.baselines=[]"
SIZES = {
    "250,000 rows": ("env.game=alien collect.frames=4M until=discover collect.rows={}", "25k", "250k"),
    "128 options": ("env.game=alien evaluate.frames=8k evaluate.starts=4 purposes.count={}", "6", "64"),
}


def scale() -> Iterator[Figure]:
    """Ten times the size.

    The command without baselines, beside the same at a tenth of the size. Rows are Alien with `until=discover`. Options
    (against 12) are a whole run on Alien with a shorter evaluation. Memory is the sum of every process's peak. A step
    is stored in 151 bytes, and needs more here, where nearly every step is also a row of T.
    """
    for name, (overrides, *sizes) in SIZES.items():
        costs, steps = [], []
        for size in sizes:
            with measured_run(*overrides.format(size).split(), *ALONE) as (result, cost):
                costs.append(cost)
                steps.append(len(result.transitions))
        tenth, full = costs
        yield from (Figure("seconds", name, full.seconds), Figure("seconds for a tenth", name, tenth.seconds))
        yield Figure("their ratio", name, full.seconds / tenth.seconds)
        yield Figure("peak GiB", name, full.peak_bytes / 2**30)
        yield Figure("peak GiB for a tenth", name, tenth.peak_bytes / 2**30)
        if steps[1] > steps[0]:
            yield Figure(
                "bytes for each further step", name, (full.peak_bytes - tenth.peak_bytes) / (steps[1] - steps[0])
            )
