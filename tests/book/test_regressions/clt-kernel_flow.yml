clt:lem-3.1:
  Hessian: identity 400 passed
  Hessian at most κ²/4: bound 450 passed
  a loss with unbounded curvature: bound 450 control
  continuity in the sample: rate 1 passed
  gradient: identity 20 passed
  linear growth: bound 450 passed
  the bound is attained: identity 1 passed
  the classifier solves the equation: identity 200 passed
  verdict: confirmed
clt:thm-3.2:
  centred on the population flow: distribution 12 passed
  convergence in norm: rate 4 passed
  covariance over times and points, derivative included: distribution 78 passed
  equation (17) as printed, with +A: distribution 78 control printed
  no Hessian term: distribution 78 control
  normal shape: distribution 24 passed
  verdict: corrected
