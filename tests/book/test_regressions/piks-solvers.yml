piks:nystrom:
  100 or 200 centres lose nothing: distribution 2 passed
  6 centres lose nothing: distribution 1 control
  the centres are the farthest points: identity 50 passed
  the solver gives the best fit in its centres' span: identity 256 passed
  verdict: confirmed
  with many gradients, 200 centres give the predicted error: distribution 1 passed
  with many gradients, 6 centres give the predicted error: distribution 1 control
piks:poisson:
  the error falls as the spacing squared, or faster: rate 1 passed
  the largest error is under the maximum principle's bound: bound 4 passed
  verdict: confirmed
  with no equation it falls as fast: rate 1 control
  with the wrong equation it falls as fast: rate 1 control
