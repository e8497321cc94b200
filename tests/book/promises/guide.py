"""What "Try this" promises in the guide."""

from tests.book.promises.harness import promise


@promise(
    "guide/your_theorem",
    "Set `replicates` to 1000. The verdict turns to `inconclusive`, and says how many would do.",
    replicates=1000,
)
def too_few_replicates(after):
    assert after.verdict("guide:median") == "inconclusive"
    assert "replicates would do, in place of 1,000" in after.reason("guide:median")


@promise(
    "guide/your_theorem",
    "Or set `law` to `stats.dgamma(2)`, whose density is zero at its median. The verdict is then "
    "`not-applicable`.",
    edits={"law = stats.norm()": "law = stats.dgamma(2)"},
)
def no_density_at_the_median(after):
    assert after.verdict("guide:median") == "not-applicable"
