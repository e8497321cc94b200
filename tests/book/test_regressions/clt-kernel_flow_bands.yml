clt:flow-bands:
  'logistic: coverage of the true function': coverage 1 control
  'logistic: pointwise band for the whole curve': coverage 1 control
  'logistic: pointwise coverage': coverage 1 passed
  'logistic: simultaneous coverage': coverage 1 passed
  'logistic: simultaneous coverage at the controls'' settings': coverage 1 passed
  'logistic: squared standard error against the limit''s variance': distribution 21
    passed
  'squared: coverage of the true function': coverage 1 control
  'squared: pointwise band for the whole curve': coverage 1 control
  'squared: pointwise coverage': coverage 1 passed
  'squared: simultaneous coverage': coverage 1 passed
  'squared: simultaneous coverage at the controls'' settings': coverage 1 passed
  'squared: squared standard error against the limit''s variance': distribution 21
    passed
  verdict: confirmed
clt:flow-influences:
  influences that ignore the Hessian: identity 3 control
  'logistic: the estimator''s bands against those by hand': identity 12 passed
  'logistic: the oracle against differences': identity 9 passed
  'squared: the estimator''s bands against those by hand': identity 12 passed
  'squared: the oracle against differences': identity 9 passed
  verdict: confirmed
