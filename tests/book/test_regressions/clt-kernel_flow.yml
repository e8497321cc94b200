clt:lem-3.1:
  Hessian at most κ²/4: bound 500 passed
  a loss with unbounded curvature: bound 500 control
  continuity in the sample: rate 1 passed
  linear growth for that loss: bound 500 control
  the Hessian against central differences: identity 400 passed
  the bound is attained: identity 1 passed
  the gradient against central differences: identity 20 passed
  the gradient's growth at most κ²/4: bound 500 passed
  the solver against the classifier's fit: identity 60 passed
  the solver solves the equation: identity 1 passed
  the solver's error has order four: rate 1 passed
  verdict: confirmed
clt:thm-3.2:
  centred on the population flow: distribution 12 passed
  covariance in the controls' model: distribution 6 passed
  covariance over times and points, derivative included: distribution 78 passed
  equation (17) as printed, with +A: distribution 6 control printed
  no Hessian term: distribution 6 control
  normal shape: distribution 24 passed
  squared error of a growing sample against the limit's: rate 4 passed
  the remainder vanishes, uniformly in time: rate 1 passed
  the remainder with +A: rate 1 control
  verdict: corrected
