piks:m-crit:
  Bayes's error, and the threshold of two means: identity 2 passed
  at m_crit, the gap to the oracle: distribution 4 passed
  'm fixed: the gap to the oracle': distribution 4 control
  'm fixed: tuned, over the oracle': identity 3 control
  the paper's schedule, over the oracle: identity 3 passed
  the simulation is PIKSRegressor: identity 625 passed
  the whole curves: rate 20 passed
  tuned, over the oracle: identity 3 passed
  verdict: confirmed
piks:true-threshold:
  Bayes's error, and the threshold of two means: identity 2 passed
  it saturates at a tenth of m*: distribution 1 control
  m* grows as m_crit: rate 5 control
  m* grows with exponent b*: rate 5 passed
  the simulation is PIKSRegressor: identity 625 passed
  the simulation saturates at m*: distribution 1 passed
  verdict: confirmed
