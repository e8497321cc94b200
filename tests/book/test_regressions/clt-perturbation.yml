clt:cor-2.3:
  covariance against the limit's, derivative included: distribution 45 passed
  covariance without the Jacobian: distribution 45 control
  each path's largest distance from its linear term: bound 1 passed
  mean square error of a growing sample against the prediction: rate 4 passed
  normal shape: distribution 18 passed
  the mean error against zero: distribution 9 passed
  verdict: confirmed
clt:prop-2.1:
  Grönwall's bound: bound 155 passed
  a perturbation that does not vanish: rate 1 control
  its derivative converges: rate 1 passed
  the fixed-step solver against the adaptive one: identity 124 passed
  the path converges: rate 1 passed
  verdict: confirmed
clt:prop-2.2:
  no Jacobian term: rate 1 control
  the deviation and its derivative against the linear equation: identity 124 passed
  the remainder vanishes: rate 1 passed
  verdict: confirmed
