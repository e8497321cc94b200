clt:rem-4.10:
  the mean and its log-odds minimise the risks: identity 4 passed
  the remainder against its second-order term: rate 4 passed
  the remainder vanishes with no factor 1/p(1 − p): rate 1 control
  the scaled remainder vanishes: rate 1 passed
  variance 1/p(1 − p): distribution 1 passed
  verdict: confirmed
clt:thm-4.8:
  'depth 2, logistic: share left over': distribution 2 passed
  'depth 2, logistic: slope on the linear term': distribution 2 passed
  'depth 2, squared: share left over': distribution 2 passed
  'depth 2, squared: slope on the linear term': distribution 2 passed
  'grid, logistic: covariance of flow and velocity': distribution 78 passed
  'grid, logistic: the gap to the linear term vanishes': rate 1 passed
  'grid, logistic: the gap vanishes with no cell-mass term': rate 1 control
  'grid, logistic: the gap vanishes with no initial value': rate 1 control
  'grid, logistic: the gap vanishes with no softmax term': rate 1 control
  'grid, squared: covariance of flow and velocity': distribution 78 passed
  'grid, squared: the gap to the linear term vanishes': rate 1 passed
  'grid, squared: the gap vanishes with no cell-mass term': rate 1 control
  'grid, squared: the gap vanishes with no initial value': rate 1 control
  'grid, squared: the gap vanishes with no softmax term': rate 1 control
  'norms: all three against the limit''s, at smaller n': distribution 6 passed
  'norms: the flow''s against the limit''s, at n = 800': distribution 1 passed
  'norms: the flow''s stays bounded': rate 1 passed
  'norms: the flow''s stays bounded at γ_max = 1/4': rate 1 control
  'norms: the forest''s against the limit''s, at n = 800': distribution 1 passed
  'norms: the limit''s rise shrinks as the grid refines': bound 3 passed
  'norms: the velocity''s against the limit''s, at n = 800': distribution 1 passed
  'points: covariance against the limit''s': distribution 55 passed
  'points: normal shape': distribution 20 passed
  'points: slope on the linear term': distribution 10 passed
  'points: the mean error against zero': distribution 10 passed
  'small case: covariance against differences': identity 400 passed
  'small case: flow and velocity against SciPy''s': identity 20 passed
  'small case: linear term against differences': identity 20 passed
  'small case: variances against differences': identity 20 passed
  'small case: weighted kernel against its integral': identity 1 passed
  verdict: confirmed
