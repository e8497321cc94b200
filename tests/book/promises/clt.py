"""What "Try this" promises in the first paper's chapters."""

from tests.book.promises.harness import promise


@promise(
    "clt/perturbation",
    "Release the pendulum near the top, with `angle` 3.1. Small pushes then matter far more, and "
    "the limit needs a larger $n$.",
    angle=3.1,
)
def released_near_the_top(after, before):
    assert after.sensitivity > 5 * before.sensitivity
    assert after.sizes[0] > before.sizes[0]
    assert after.verdict("clt:prop-2.1") == "confirmed"
