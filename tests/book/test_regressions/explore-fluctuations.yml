explore:fluctuations:
  each row sixteen times: coverage 1 control
  on your law, the limit's interval covers: coverage 1 passed
  the error follows its linear term: distribution 1 passed
  the estimator is its definition: identity 1 passed
  the influences are the flow's derivative: bound 1 passed
  the remainder is as small as foreseen: bound 1 passed
  twice the linear term: distribution 1 control
  verdict: confirmed
