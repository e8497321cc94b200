piks:cor-3.1:
  at m = n the slope reaches the limited exponent: rate 1 passed
  at m = nᵖ the slope reaches the limited exponent: rate 1 passed
  at m_crit the slope is the saturated exponent: rate 1 passed
  'limited regime: the simulation matches the equivalent': rate 4 passed
  plain ridge regression reaches the limited exponent: rate 1 control
  plain ridge regression reaches the saturated exponent: rate 1 control
  'saturated regime: the simulation matches the equivalent': rate 4 passed
  the ratio of shells to single frequencies is 1: identity 1 passed
  the ratio of the equivalent to its plain iteration is 1: identity 3 passed
  the schedule's λ and γ are the proof's: identity 48 passed
  the simulation is PIKSRegressor: identity 441 passed
  verdict: confirmed
  with a larger m it is the same: rate 1 passed
  with tuning it is the same: rate 1 passed
piks:cor-3.2:
  at m = n the joint error's slope reaches −1/4: rate 1 passed
  at m_crit it reaches the saturated exponent: rate 1 passed
  'm = n: the simulated error of Du matches the equivalent': rate 3 passed
  'm = n: the simulated error of u matches the equivalent': rate 3 passed
  'm_crit: the simulated error of Du matches the equivalent': rate 4 passed
  'm_crit: the simulated error of u matches the equivalent': rate 4 passed
  the ratio of shells to single frequencies is 1: identity 1 passed
  the ratio of the equivalent to its plain iteration is 1: identity 3 passed
  the schedule's λ and γ are the proof's: identity 48 passed
  the simulation is PIKSRegressor: identity 441 passed
  verdict: confirmed
  with γ = 0, at m = n it reaches −1/4: rate 1 control
  with γ = 0, it reaches the saturated exponent: rate 1 control
piks:cor-a.3:
  PIKSRegressor with exact data equals the oracle: identity 100 passed
  plain ridge regression reaches the saturated exponent: rate 1 control
  the estimator tends to it as 1/m: rate 1 passed
  the oracle equals the minimiser with the integral penalty: identity 100 passed
  the oracle's slope is the saturated exponent: rate 1 passed
  the simulated oracle matches the equivalent: rate 4 passed
  verdict: confirmed
piks:direction-of-r:
  a smaller r is never better: bound 1800 control printed
  a smaller r is never worse: bound 1800 passed
  verdict: corrected
piks:fig-1:
  every point beyond the threshold is saturated: identity 1 passed
  its exponent is the stated one, over the whole map: identity 1875 passed
  its exponent is the stated one, with b halved: identity 1875 control
  the least value of (10) equals a general optimiser's: identity 1 passed
  verdict: confirmed
piks:small-m:
  plain ridge regression has the same slope: rate 1 passed
  tuned, at m_crit, the slope is the Sobolev exponent: rate 1 control
  tuned, with m the fourth root of n, the slope is the Sobolev exponent: rate 1 passed
  verdict: confirmed
