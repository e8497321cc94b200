clt:rem-4.10:
  at the predicted level: rate 4 passed
  no factor 1/p(1 − p): rate 1 control
  the mean and its log-odds minimise the risks: identity 4 passed
  the scaled remainder vanishes: rate 1 passed
  variance 1/p(1 − p): distribution 1 passed
  verdict: confirmed
clt:thm-4.8:
  'depth 2, logistic: share left over': distribution 2 passed
  'depth 2, logistic: slope on the linear term': distribution 2 passed
  'depth 2, squared: share left over': distribution 2 passed
  'depth 2, squared: slope on the linear term': distribution 2 passed
  'grid, logistic: covariance of flow and velocity': distribution 78 passed
  'grid, logistic: no cell-mass term': rate 1 control
  'grid, logistic: no initial value': rate 1 control
  'grid, logistic: no softmax term': rate 1 control
  'grid, logistic: pathwise gap': rate 1 passed
  'grid, squared: covariance of flow and velocity': distribution 78 passed
  'grid, squared: no cell-mass term': rate 1 control
  'grid, squared: no initial value': rate 1 control
  'grid, squared: no softmax term': rate 1 control
  'grid, squared: pathwise gap': rate 1 passed
  'norms: all three, at smaller n': distribution 6 passed
  'norms: the flow''s stays bounded': rate 1 passed
  'norms: the flow, at n = 800': distribution 1 passed
  'norms: the forest, at n = 800': distribution 1 passed
  'norms: the limit''s rise shrinks as the grid refines': bound 3 passed
  'norms: the velocity, at n = 800': distribution 1 passed
  'norms: γ_max = 1/4': rate 1 control
  'points: centred': distribution 10 passed
  'points: covariance': distribution 55 passed
  'points: normal shape': distribution 20 passed
  'points: slope on the linear term': distribution 10 passed
  'small case: covariance': identity 400 passed
  'small case: flow and velocity': identity 20 passed
  'small case: linear term': identity 20 passed
  'small case: variances': identity 20 passed
  'small case: weighted kernel': identity 1 passed
  verdict: confirmed
