clt:boosting-band-coverage:
  coverage of the flow at an earlier time: coverage 1 control
  pointwise bands cover all the points at once: coverage 1 control
  pointwise coverage, logistic loss: coverage 1 passed
  pointwise coverage, squared loss: coverage 1 passed
  simultaneous coverage, interior: coverage 1 passed
  simultaneous coverage, whole cube: coverage 1 passed
  the defaults are the manual's: identity 12 passed
  verdict: confirmed
clt:boosting-band-target:
  covers new observations: coverage 1 control
  covers the flow: coverage 1 passed
  covers the true function: coverage 1 control
  verdict: confirmed
clt:boosting-std-error:
  'logistic loss: the band against the plain jackknife': identity 140 passed
  'squared loss: the band against the plain jackknife': identity 140 passed
  standard error over the limit's: distribution 4 passed
  standard error over the limit's, with no derivative of the softmax: distribution
    4 control
  standard error over the limit's, with the leaves' mass held fixed: distribution
    4 control
  the chain follows the exact flow: distribution 4 passed
  verdict: confirmed
