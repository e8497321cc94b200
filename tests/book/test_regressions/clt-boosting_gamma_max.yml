clt:lem-5.6:
  bounded below the critical exponent: rate 4 passed
  continuous at the boundary: rate 4 passed
  differences are kernels: bound 99 passed
  norms shrink as γ grows: bound 600 passed
  the bound is the mean weight: identity 4 passed
  the estimator's stumps: identity 5 passed
  verdict: confirmed
  γ = 0 gives the tree kernel: identity 1089 passed
  γ above the critical exponent: rate 1 control
clt:lem-5.7:
  the bound without |I|: bound 3 control
  the norm bound: bound 3 passed
  the norm converges inside the range: rate 3 passed
  the norm's formula: identity 1 passed
  verdict: confirmed
  with exponent α + γ − 2: rate 3 passed
  γ below the range: rate 1 control
clt:limit-space:
  the curve's steps shrink for α > 1: rate 2 passed
  the estimator's norms: rate 9 passed
  verdict: confirmed
  with exponent 1 − α: rate 3 passed
  α = 0.5: rate 1 control
clt:rem-4.11:
  'flat density: α': rate 60 passed
  masses, by hand: identity 3181 passed
  the closed-form moment: distribution 12 passed
  'the estimator at depth 3: tail': distribution 3 passed
  'the estimator''s stumps: tails': distribution 9 passed
  the fit and its error, by hand: identity 2 passed
  the leaves' masses add up to 1: distribution 12 passed
  the tail, by hand: identity 33 passed
  'unbounded density, deeper: α': rate 48 passed
  'unbounded density, depth 1: 2α': rate 12 passed
  'vanishing density: α/2': rate 60 passed
  verdict: corrected
  α for a vanishing density: rate 60 control
  α for the arcsine density at depth 1: rate 12 control printed
