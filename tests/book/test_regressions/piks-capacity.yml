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
  'α = 0: the first trace is below 1': bound 9 passed
  γ = 0: rate 3 control
piks:prop-b.2:
  squared mean and variance: identity 2 passed
  verdict: confirmed
  Σ = Σ₁ + Σ₂: identity 90000 passed
  Σ₂ not centred: identity 90000 control
piks:sharp-r:
  the exponent is r*: rate 13 passed
  the exponent is the paper's r: rate 13 control
  verdict: confirmed
