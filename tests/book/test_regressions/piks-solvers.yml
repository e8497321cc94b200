piks:nystrom:
  100 or 200 centres lose nothing: distribution 2 passed
  6 centres lose nothing: distribution 1 control
  many gradients, 200 centres: distribution 1 passed
  many gradients, 6 centres: distribution 1 control
  the best fit in the span: identity 256 passed
  the centres are the farthest points: identity 50 passed
  verdict: confirmed
piks:poisson:
  no equation: rate 1 control
  the error falls as the spacing squared, or faster: rate 1 passed
  the maximum principle: bound 4 passed
  the wrong equation: rate 1 control
  verdict: confirmed
