clt:rem-4.10:
  at the predicted level: rate 4 passed
  no factor 1/p(1 − p): rate 1 control
  the mean and its log-odds minimise the risks: identity 2 passed
  the scaled remainder vanishes: rate 1 passed
  variance 1/p(1 − p): distribution 1 passed
  verdict: confirmed
clt:thm-4.8:
  'logistic (i): covariance': distribution 36 passed
  'logistic (i): pathwise gap': rate 1 passed
  'logistic (ii): covariance': distribution 78 passed
  'logistic (ii): pathwise gap': rate 1 passed
  'logistic: no cell-mass term': rate 1 control
  'logistic: no initial value': rate 1 control
  'logistic: no softmax term': rate 1 control
  'logistic: normal shape': distribution 40 passed
  'squared (i): covariance': distribution 36 passed
  'squared (i): pathwise gap': rate 1 passed
  'squared (ii): covariance': distribution 78 passed
  'squared (ii): pathwise gap': rate 1 passed
  'squared: no cell-mass term': rate 1 control
  'squared: no initial value': rate 1 control
  'squared: no softmax term': rate 1 control
  'squared: normal shape': distribution 40 passed
  'unbinned: centred': distribution 10 passed
  'unbinned: covariance': distribution 55 passed
  'unbinned: no initial value': distribution 55 control
  'unbinned: normal shape': distribution 20 passed
  'unbinned: pathwise gap': rate 1 passed
  verdict: confirmed
