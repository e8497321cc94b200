piks:prop-4.1:
  grouped over plain sums: identity 2 passed
  r = d/2s is enough: rate 4 passed
  sum over integral: identity 5 passed
  the eigenvalues: identity 162 passed
  verdict: confirmed
  α = (d − |S| − 1)/2s is enough: rate 4 control
  α = (d − |S|)/2s: rate 5 passed
  α = d/2s for every S: rate 4 control
piks:prop-4.2:
  Poincaré's constant: identity 1 passed
  r = 0.4 is enough: rate 2 passed
  the error of a sample mean: rate 3 passed
  the expansion is PIKSRegressor: identity 324 passed
  the second trace's bound: bound 9 passed
  two separate disks: rate 1 control
  verdict: confirmed
  γ = 0: rate 3 control
piks:prop-b.2:
  both, for k(·, 0): identity 2 passed
  verdict: confirmed
  Σ gives their sum: distribution 6 passed
  Σ₁ from another law: distribution 6 control
  Σ₁ gives the squared mean: distribution 6 passed
  Σ₂ gives the variance: distribution 6 passed
  Σ₂ not centred: distribution 6 control
piks:sharp-r:
  the exponent is r*: rate 13 passed
  the exponent is the paper's r: rate 13 control
  verdict: confirmed
