ckme:lem-3:
  'Gaussian kernel: at most E ℓ(Y, Y)': bound 1 passed
  'Gaussian kernel: the squared norm': distribution 1 passed
  conditional mean X^(−3/4): rate 1 control
  'linear kernel: finite under A2': rate 1 passed
  'linear kernel: the slack is σ²': distribution 1 passed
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
  exact mean, steps summable, n^−1.5: rate 4 passed
  paths settle, steps 1/n: bound 1 passed
  paths settle, steps constant, 0.1: bound 1 control
  paths settle, steps n^−0.7: bound 1 passed
  paths settle, steps summable, n^−1.5: bound 1 control
  verdict: confirmed
