"""What "Try this" promises in the applications."""

from tests.book.promises.harness import promise


@promise(
    "apply/piks_equations",
    "Set `diffusivity` to 0.25. The search finds that too, to within a tenth.",
    diffusivity=0.25,
)
def another_diffusivity(after):
    assert abs(after.found / 0.25 - 1) < 0.1
