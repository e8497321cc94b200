piks:prop-4.1:
  the Gram matrices' eigenvalues are μ and τ: identity 162 passed
  the invisible trace has exponent (d − |S|)/2s: rate 5 passed
  the invisible trace has exponent at most (d − |S| − 1)/2s: rate 4 control
  the invisible trace has exponent d/2s for every S: rate 4 control
  the ratio of grouped to plain sums is 1: identity 2 passed
  the ratio of the sum to its integral is 1: identity 5 passed
  the visible trace has exponent at most d/2s: rate 4 passed
  verdict: confirmed
piks:prop-4.2:
  both have exponent at most 0.4: rate 2 passed
  on two separate disks the exponent is at most 0.4: rate 1 control
  the expansion is PIKSRegressor: identity 324 passed
  the largest ratio equals Poincaré's constant: identity 1 passed
  the mean squared error matches σ²/n: rate 3 passed
  the visible trace is under Poincaré's bound: bound 9 passed
  verdict: confirmed
  with γ = 0 the error is at most σ²/n: rate 3 control
piks:prop-b.2:
  for k(·, 0), both forms equal their integrals: identity 2 passed
  verdict: confirmed
  Σ gives their sum: distribution 6 passed
  Σ₁ from another law gives the squared mean: distribution 6 control
  Σ₁ gives the squared mean: distribution 6 passed
  Σ₂ gives the variance: distribution 6 passed
  Σ₂ without centring gives the variance: distribution 6 control
piks:sharp-r:
  the visible trace has exponent r*: rate 13 passed
  the visible trace has the paper's exponent r: rate 13 control
  verdict: confirmed
