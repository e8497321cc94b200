"""The flow under squared loss, in a basis where Bₙ is diagonal with eigenvalues λ."""

from reprolib._core.backend import Array, namespace
from reprolib.flow.basis import Design
from reprolib.flow.uncertainty import Linearisation


def decay_integral(rate: Array, time: float) -> Array:
    """∫₀ᵗ exp(−s · rate) ds, for rates that may be zero."""
    xp = namespace(rate)
    exponent = xp.maximum(time * rate, 1e-300)
    return -time * (xp.expm1(-exponent) / exponent)


def least_squares_weights(features: Array, spectrum: Array, y: Array, time: float) -> Array:
    """w = ∫₀ᵗ exp(−s Bₙ) Cₙ ds, with Cₙ = Pₙ[y φ]: equation (20) of the paper.

    The ``features`` (n, rank) are in a basis where Bₙ = Pₙ[φ φᵀ] is diagonal, with this
    ``spectrum``. A column of times gives a row of weights for each.
    """
    return decay_integral(spectrum, time) * (y @ features) / len(y)


def linearise(design: Design, time: float, shift: Array) -> Linearisation:
    """The influence ∫₀ᵗ exp(−(t − s) Bₙ) φᵢ rᵢ(s) ds of each row, in closed form.

    With the least-squares weights v = Cₙ / λ, the residual at time s, raised by ``shift``, is
    rᵢ(s) = yᵢ + shiftᵢ − φᵢ · v + Σₖ φᵢₖ vₖ exp(−s λₖ).
    ``design`` is in its form for least squares.
    """
    features, spectrum, y, root = design.features, design.spectrum, design.y, design.mass**0.5
    xp, gain = namespace(features), decay_integral(spectrum, time)
    limit = (y @ features) / (len(y) * spectrum)
    final = y + shift - features @ limit
    # transient[k, j] = vₖ ∫₀ᵗ exp(−s λₖ − (t − s) λⱼ) ds
    transient = decay_integral(abs(spectrum[:, None] - spectrum), time)
    transient *= xp.exp(-time * xp.minimum(spectrum[:, None], spectrum)) * limit[:, None]

    def influence(rows: Array) -> Array:
        return features[rows] * (final[rows, None] * gain + features[rows] @ transient)

    return Linearisation(
        influence,
        offset_response=-gain * (root @ features) / len(y),
        sensitivity=lambda rows: root[rows, None] * features[rows] * gain,
        residuals=root * (y + shift - features @ (gain * spectrum * limit)),
        remainder=xp.exp(-time * spectrum),
    )
