clt:lem-5.6:
  continuous at the boundary: rate 4 passed
  differences are kernels: bound 99 passed
  norms shrink as γ grows: bound 600 passed
  the bound is the mean weight: identity 4 passed
  the estimator's stumps against the weighted kernel: identity 5 passed
  the kernel is bounded for γ < γ_max: rate 4 passed
  the kernel is bounded for γ > γ_max: rate 1 control
  verdict: confirmed
  γ = 0 gives the tree kernel: identity 1089 passed
clt:lem-5.7:
  each decade's part shrinks with exponent α + γ − 2: rate 3 passed
  the bound without |I|: bound 3 control
  the norm bound: bound 3 passed
  the norm converges below the range: rate 1 control
  the norm converges inside the range: rate 3 passed
  the norm's formula against the Gram matrix: identity 1 passed
  verdict: confirmed
clt:limit-space:
  the curve's steps shrink for α = 0.5: rate 1 control
  the curve's steps shrink for α > 1: rate 2 passed
  the estimator's norms against the exact curve: rate 9 passed
  the steps have exponent 1 − α: rate 3 passed
  verdict: confirmed
clt:rem-4.11:
  'flat density: γ_max against α': rate 60 passed
  the estimator's light leaves against their law, at depth 3: distribution 3 passed
  the estimator's light leaves against their law, for stumps: distribution 9 passed
  the fit and its error against the small case by hand: identity 2 passed
  the leaves' masses add up to 1: distribution 12 passed
  the leaves' masses against the small case by hand: identity 3181 passed
  the sampled moment against its closed form: distribution 12 passed
  the tail against the small case by hand: identity 33 passed
  'unbounded density, deeper: γ_max against α': rate 48 passed
  'unbounded density, depth 1: γ_max against 2α': rate 12 passed
  'vanishing density: γ_max against α/2': rate 60 passed
  verdict: corrected
  γ_max = α for a vanishing density: rate 60 control
  γ_max = α for the arcsine density at depth 1: rate 12 control printed
