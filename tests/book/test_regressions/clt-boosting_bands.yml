clt:boosting-band-coverage:
  pointwise bands, all at once: coverage 1 control
  pointwise, logistic loss: coverage 1 passed
  pointwise, squared loss: coverage 1 passed
  simultaneous, interior: coverage 1 passed
  simultaneous, whole cube: coverage 1 passed
  the defaults are the manual's: identity 12 passed
  the flow at an earlier time: coverage 1 control
  verdict: confirmed
clt:boosting-band-target:
  covers new observations: coverage 1 control
  covers the flow: coverage 1 passed
  covers the true function: coverage 1 control
  verdict: confirmed
clt:boosting-std-error:
  'logistic loss: the plain jackknife': identity 140 passed
  no derivative of the softmax: distribution 4 control
  no fluctuation of the leaves' mass: distribution 4 control
  'squared loss: the plain jackknife': identity 140 passed
  standard error over the limit's: distribution 4 passed
  the chain follows the exact flow: distribution 4 passed
  verdict: confirmed
