clt:cor-2.3:
  centred: distribution 9 passed
  covariance without the Jacobian: distribution 45 control
  covariance, derivative included: distribution 45 passed
  law of large numbers: rate 4 passed
  normal shape: distribution 18 passed
  uniformly in time: bound 1 passed
  verdict: confirmed
clt:prop-2.1:
  Grönwall's bound: bound 155 passed
  a perturbation that does not vanish: rate 1 control
  its derivative converges: rate 1 passed
  the path converges: rate 1 passed
  the solvers agree: identity 124 passed
  verdict: confirmed
clt:prop-2.2:
  deviation and derivative: identity 124 passed
  no Jacobian term: rate 1 control
  the remainder vanishes: rate 1 passed
  verdict: confirmed
