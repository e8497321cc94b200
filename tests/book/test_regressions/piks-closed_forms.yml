piks:lem-a.1:
  the operator form equals a numerical minimiser: identity 81 passed
  verdict: confirmed
  with γ left off the right, it equals the minimiser: identity 81 control
piks:lem-a.2:
  PIKSRegressor equals the operator form: identity 200 passed
  its Laplacian equals the operator form's: identity 200 passed
  the printed system equals the operator form: identity 200 passed
  verdict: confirmed
  with the mixed blocks flipped, the system equals the operator form: identity 200
    control
  without derivative data it equals kernel ridge regression: identity 200 passed
piks:lem-a.3:
  at the largest n the estimator is centred on it: distribution 81 passed
  squared distance falls as 1/n: rate 1 passed
  the population solution is the shrunk target: identity 81 passed
  verdict: confirmed
  with biased derivatives it falls as 1/n: rate 1 control
piks:sec-a.7:
  PIKSRegressor equals the operator form: identity 200 passed
  one component's covariance equals the formula: identity 6561 control
  one component's estimator minimises (15): identity 81 control
  the operator form minimises (15): identity 81 passed
  the summed covariance equals the formula: identity 6561 passed
  verdict: confirmed
