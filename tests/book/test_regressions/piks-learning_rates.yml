piks:cor-3.1:
  no better with more m: rate 1 passed
  no better with tuning: rate 1 passed
  shells, over single frequencies: identity 1 passed
  simulation, limited: rate 4 passed
  simulation, saturated: rate 4 passed
  the equivalent, by plain iteration: identity 3 passed
  the limited rate: rate 1 passed
  the limited rate, at m = n: rate 1 passed
  the saturated rate: rate 1 passed
  the schedule is the proof's: identity 48 passed
  the simulation is PIKSRegressor: identity 441 passed
  verdict: confirmed
  γ = 0 and the best λ, limited: rate 1 control
  γ = 0 and the best λ, saturated: rate 1 control
piks:cor-3.2:
  shells, over single frequencies: identity 1 passed
  simulation of Du, m = n: rate 3 passed
  simulation of Du, saturated: rate 4 passed
  simulation of u, m = n: rate 3 passed
  simulation of u, saturated: rate 4 passed
  the equivalent, by plain iteration: identity 3 passed
  the new term, at m = n: rate 1 passed
  the saturated rate: rate 1 passed
  the schedule is the proof's: identity 48 passed
  the simulation is PIKSRegressor: identity 441 passed
  verdict: confirmed
  γ = 0, at m = n: rate 1 control
  γ = 0, saturated: rate 1 control
piks:cor-a.3:
  PIKSRegressor with exact data: identity 100 passed
  it has the integral penalty: identity 100 passed
  simulation: rate 4 passed
  the estimator tends to it as 1/m: rate 1 passed
  the oracle's rate: rate 1 passed
  verdict: confirmed
  γ = 0: rate 1 control
piks:direction-of-r:
  a smaller r is never better: bound 1800 control printed
  a smaller r is never worse: bound 1800 passed
  verdict: corrected
piks:fig-1:
  beyond the threshold, saturated: identity 1 passed
  half the threshold's exponent: identity 1875 control
  the exponent everywhere: identity 1875 passed
  the least value: identity 1 passed
  verdict: confirmed
piks:small-m:
  plain ridge regression: rate 1 passed
  tuned, at the threshold: rate 1 control
  tuned, with m the fourth root of n: rate 1 passed
  verdict: confirmed
