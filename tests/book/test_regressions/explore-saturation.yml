explore:saturation:
  at m*, the error is within 10% of the oracle's: distribution 1 passed
  derivatives make no difference: rate 4 control
  the errors are as predicted: rate 4 passed
  the simulation is PIKSRegressor: identity 625 passed
  verdict: confirmed
piks:other-operators:
  the lattice sums give the exponents: identity 12 passed
  the speed makes no difference: identity 4 control
  verdict: confirmed
