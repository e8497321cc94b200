piks:m-crit:
  at m_crit, the oracle's error: distribution 4 passed
  m fixed as n grows: distribution 4 control
  the paper's schedule, over the oracle: identity 3 passed
  the simulation is PIKSRegressor: identity 625 passed
  the whole curves: rate 32 passed
  verdict: confirmed
piks:true-threshold:
  it saturates at m = n/3: distribution 4 control
  m* grows as m_crit: rate 5 control
  m* grows with exponent b*: rate 5 passed
  the simulation saturates at m*: distribution 4 passed
  verdict: confirmed
