piks:lem-a.1:
  equals a numerical minimiser: identity 81 passed
  verdict: confirmed
  γ left off the right: identity 81 control
piks:lem-a.2:
  PIKSRegressor: identity 200 passed
  its Laplacian: identity 200 passed
  mixed blocks flipped: identity 200 control
  no derivative data is kernel ridge: identity 200 passed
  the printed system: identity 200 passed
  verdict: confirmed
piks:lem-a.3:
  biased derivatives: rate 1 control
  centred on it at the largest n: distribution 81 passed
  each coordinate is shrunk: identity 81 passed
  squared distance falls as 1/n: rate 1 passed
  verdict: confirmed
piks:sec-a.7:
  PIKSRegressor: identity 200 passed
  one component's covariance: identity 6561 control
  one component's estimator: identity 81 control
  the operator form minimises (15): identity 81 passed
  the summed covariance: identity 6561 passed
  verdict: confirmed
