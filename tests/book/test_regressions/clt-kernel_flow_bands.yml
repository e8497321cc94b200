clt:flow-bands:
  'logistic: pointwise': coverage 1 passed
  'logistic: pointwise band for the whole curve': coverage 1 control
  'logistic: simultaneous': coverage 1 passed
  'logistic: simultaneous, for the controls': coverage 1 passed
  'logistic: squared standard error': distribution 21 passed
  'logistic: the true function': coverage 1 control
  'squared: pointwise': coverage 1 passed
  'squared: pointwise band for the whole curve': coverage 1 control
  'squared: simultaneous': coverage 1 passed
  'squared: simultaneous, for the controls': coverage 1 passed
  'squared: squared standard error': distribution 21 passed
  'squared: the true function': coverage 1 control
  verdict: confirmed
clt:flow-influences:
  influences that ignore the Hessian: identity 3 control
  'logistic: bands by hand': identity 12 passed
  'logistic: the oracle': identity 9 passed
  'squared: bands by hand': identity 12 passed
  'squared: the oracle': identity 9 passed
  verdict: confirmed
