"""The flow under squared loss, in a basis where Bₙ is diagonal with eigenvalues λ."""

from reprolib._core.backend import Array, namespace
from reprolib.flow.uncertainty import Linearisation


def decay_integral(rate: Array, time: float) -> Array:
    """∫₀ᵗ exp(−s · rate) ds, for rates that may be zero."""
    xp = namespace(rate)
    exponent = xp.maximum(time * rate, 1e-300)
    return -time * (xp.expm1(-exponent) / exponent)


def solve(features: Array, spectrum: Array, y: Array, time: float) -> Array:
    """w = ∫₀ᵗ exp(−s Bₙ) Cₙ ds, with Cₙ = Pₙ[y φ]: equation (20) of the paper."""
    return decay_integral(spectrum, time) * (y @ features) / len(y)


def linearise(
    features: Array, spectrum: Array, y: Array, time: float, shift: Array, root: Array = 1.0
) -> Linearisation:
    """The influence ∫₀ᵗ exp(−(t − s) Bₙ) φᵢ rᵢ(s) ds of each row, in closed form.

    With the least-squares weights v = Cₙ / λ, the residual at time s, raised by ``shift``, is
    rᵢ(s) = yᵢ + shiftᵢ − φᵢ · v + Σₖ φᵢₖ vₖ exp(−s λₖ).
    Weighted rows come multiplied by the ``root`` (n,) of their mass.
    """
    xp = namespace(features)
    gain = decay_integral(spectrum, time)
    limit = (y @ features) / (len(y) * spectrum)
    final = y + shift - features @ limit
    # transient[k, j] = vₖ ∫₀ᵗ exp(−s λₖ − (t − s) λⱼ) ds
    transient = decay_integral(abs(spectrum[:, None] - spectrum), time)
    transient *= xp.exp(-time * xp.minimum(spectrum[:, None], spectrum)) * limit[:, None]

    root = root * xp.ones(len(y))

    def influence(rows: Array) -> Array:
        return features[rows] * (final[rows, None] * gain + features[rows] @ transient)

    return Linearisation(
        influence,
        offset_response=-gain * (root @ features) / len(y),
        sensitivity=lambda rows: root[rows, None] * features[rows] * gain,
        residuals=root * (y + shift - features @ (gain * spectrum * limit)),
    )
