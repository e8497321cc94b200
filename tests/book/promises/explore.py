"""What "Try this" promises in the explorers."""

import numpy as np

from tests.book.promises.harness import promise


@promise(
    "explore/fluctuations",
    'Set `noise` to `"gamma(0.3, scale=3)"`. The noise is now very skewed, and the error is not '
    "Gaussian until $n$ is in the hundreds.",
    noise="gamma(0.3, scale=3)",
)
def skewed_noise(after):
    assert after.verdict("explore:fluctuations") == "confirmed"
    assert 200 < after.recorded("n_gaussian") < 1000


@promise(
    "explore/gamma_max",
    r'Set `inputs` to `"uniform(0.2, 0.5)"`. The density is flat, yet $\gamma_{\max}$ is 1 however '
    "large `alpha` is, because ordinary cuts can now graze the ends.",
    inputs="uniform(0.2, 0.5)",
)
def support_inside_the_cube(after):
    assert after.gamma_max == 1 == after.theory.critical_exponent(after.laws, 50, after.depth)


@promise(
    "explore/saturation",
    "Set `smoothness` to 2. The kernel is then too rough for a derivative in the plane, and the "
    "verdict is `not-applicable`.",
    smoothness=2,
    cheaper={"replicates": 100},
)
def rough_kernel(after):
    assert after.verdict("explore:saturation") == "not-applicable"
    assert "(A2)" in after.reason("explore:saturation")


@promise(
    "explore/consistency",
    'Set `inputs` to `"norm(0, 1)"`. The error at your query still falls like a power of $n$, but '
    r"the integrated one falls only like a power of $\log n$, because the tails never catch up.",
    inputs="norm(0, 1)",
)
def unbounded_inputs(after):
    early, late = (after.sizes >= 1e3) & (after.sizes <= 1e9), after.sizes > 1e20
    logs = np.log(after.sizes)
    assert np.polyfit(logs[early], np.log(after.pointwise[early]), 1)[0] < -0.5
    assert -2 < np.polyfit(np.log(logs[late]), np.log(after.integrated[late]), 1)[0] < -0.5


@promise(
    "explore/counterexamples",
    "Set `seed` to 1. The search starts from other models, and again breaks the wrong statements "
    "and none of the right ones.",
    seed=1,
)
def another_start(after):
    assert [name for name, ratio in after.ratios.items() if ratio > 1 + 1e-9] == after.wrong
