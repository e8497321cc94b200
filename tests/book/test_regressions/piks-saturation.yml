piks:m-crit:
  at m_crit, the gap to the oracle is the predicted one: distribution 4 passed
  the simulated curves match the equivalent: rate 20 passed
  the simulation is PIKSRegressor: identity 625 passed
  tuning gives Bayes's error, and the threshold of two means: identity 2 passed
  verdict: confirmed
  with m fixed, the gap to the oracle is as small: distribution 4 control
  with m fixed, the ratio to the oracle is 1: identity 3 control
  with the paper's schedule, the ratio to the oracle is 1: identity 3 passed
  with tuning, the ratio to the oracle is 1: identity 3 passed
piks:true-threshold:
  it saturates at a tenth of m*: distribution 1 control
  m* grows with exponent b*: rate 5 passed
  m* grows with the exponent of m_crit: rate 5 control
  the simulation is PIKSRegressor: identity 625 passed
  the simulation saturates at m*: distribution 1 passed
  tuning gives Bayes's error, and the threshold of two means: identity 2 passed
  verdict: confirmed
