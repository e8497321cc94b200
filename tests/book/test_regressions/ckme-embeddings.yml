ckme:lem-3:
  'Gaussian kernel: the mean of ℓ(Y, Y′) is the integral': distribution 1 passed
  the gap is the conditional variance: identity 4 passed
  the integral is at most E ℓ(Y, Y): bound 4 passed
  the integral is at most the marginal embedding's squared norm: bound 4 control
  the integral is finite at q = 0.26: rate 1 control
  'unbounded kernel: the integral is finite at q = 0.24': rate 1 passed
  verdict: confirmed
ckme:lem-4:
  'a constant: the error is noise plus risk': distribution 1 passed
  split at the mean's feature, the two terms add up to the error: distribution 1 control
  the noise term matches its formula: distribution 1 passed
  'the recursive estimate: the error is noise plus risk': distribution 1 passed
  'twice the noise: the error is noise plus risk': distribution 1 passed
  verdict: confirmed
ckme:thm-1:
  its mean square matches the exact one: rate 4 passed
  the error is under the bound: bound 4 passed
  verdict: confirmed
  with repeated draws it is under the bound: bound 4 control
ckme:thm-2:
  'steps 1/n: the ceiling vanishes': bound 1 passed
  'steps 1/n: the mean squared error matches Mₙ': rate 4 passed
  'steps 1/n: the paths keep under the ceiling': bound 90 passed
  'steps constant, 0.1: the ceiling vanishes': bound 1 control
  'steps constant, 0.1: the mean squared error matches Mₙ': rate 4 passed
  'steps n^−0.7: the ceiling vanishes': bound 1 passed
  'steps n^−0.7: the mean squared error matches Mₙ': rate 4 passed
  'steps n^−0.7: the paths keep under the ceiling': bound 90 passed
  'steps peeking: the paths keep under the ceiling': bound 90 control
  'steps random: the ceiling vanishes': bound 1 passed
  'steps random: the mean squared error matches Mₙ': rate 4 passed
  'steps random: the paths keep under the ceiling': bound 90 passed
  'steps summable, n^−1.5: the ceiling vanishes': bound 1 control
  'steps summable, n^−1.5: the mean squared error matches Mₙ': rate 4 passed
  verdict: confirmed
