ckme:lem-3:
  'Gaussian kernel: the squared norm': distribution 1 passed
  at most E ℓ(Y, Y): bound 4 passed
  at most the marginal embedding's squared norm: bound 4 control
  finite at q = 0.26: rate 1 control
  the gap is the conditional variance: identity 4 passed
  'unbounded kernel: finite at q = 0.24': rate 1 passed
  verdict: confirmed
ckme:lem-4:
  Pythagoras for a constant: distribution 1 passed
  Pythagoras for the recursive estimate: distribution 1 passed
  Pythagoras for twice the noise: distribution 1 passed
  split at the mean's feature: distribution 1 control
  the noise term: distribution 1 passed
  verdict: confirmed
ckme:thm-1:
  exact mean squared error: rate 4 passed
  repeated draws: bound 4 control
  the bound holds: bound 4 passed
  verdict: confirmed
ckme:thm-2:
  exact mean, steps 1/n: rate 4 passed
  exact mean, steps constant, 0.1: rate 4 passed
  exact mean, steps n^−0.7: rate 4 passed
  exact mean, steps random: rate 4 passed
  exact mean, steps summable, n^−1.5: rate 4 passed
  paths over the ceiling, steps 1/n: bound 90 passed
  paths over the ceiling, steps n^−0.7: bound 90 passed
  paths over the ceiling, steps peeking: bound 90 control
  paths over the ceiling, steps random: bound 90 passed
  the ceiling vanishes, steps 1/n: bound 1 passed
  the ceiling vanishes, steps constant, 0.1: bound 1 control
  the ceiling vanishes, steps n^−0.7: bound 1 passed
  the ceiling vanishes, steps random: bound 1 passed
  the ceiling vanishes, steps summable, n^−1.5: bound 1 control
  verdict: confirmed
