ckme:lem-7:
  'Nadaraya-Watson: exact bias': rate 3 passed
  'Nadaraya-Watson: the bias term vanishes': rate 1 passed
  'fixed bandwidth: exact bias': rate 3 passed
  'fixed bandwidth: the bias term vanishes': rate 1 control
  'k-NN: the bias term vanishes': rate 1 passed
  'partition: exact bias': rate 3 passed
  'partition: the bias term vanishes': rate 1 passed
  'recursion: exact bias': rate 3 passed
  'recursion: the bias term vanishes': rate 1 passed
  verdict: confirmed
ckme:lem-8:
  '1-NN: the variance term vanishes': rate 1 control
  'Nadaraya-Watson: equation (39)': distribution 1 passed
  'Nadaraya-Watson: exact variance': rate 3 passed
  'Nadaraya-Watson: the variance term vanishes': rate 1 passed
  'k-NN: equation (39)': distribution 1 passed
  'k-NN: the variance term vanishes': rate 1 passed
  'partition: equation (39)': distribution 1 passed
  'partition: exact variance': rate 3 passed
  'partition: the variance term vanishes': rate 1 passed
  'peeking at Y: equation (39)': distribution 1 control
  'recursion: equation (39)': distribution 1 passed
  'recursion: exact variance': rate 3 passed
  'recursion: the variance term vanishes': rate 1 passed
  verdict: confirmed
ckme:thm-21:
  it vanishes like η: rate 1 passed
  the exact distance: identity 7 passed
  the supremum norm: rate 1 control
  verdict: confirmed
ckme:thm-6:
  '1-NN: the risk vanishes': rate 1 control
  'Nadaraya-Watson: exact risk': rate 3 passed
  'Nadaraya-Watson: the risk vanishes': rate 1 passed
  condition 1, all four rules: bound 1200 passed
  condition 2, all four rules: bound 24 passed
  condition 3, all four rules: bound 4 passed
  condition 4, Nadaraya-Watson: rate 1 passed
  'condition 4, k-NN: exactly 1/k': identity 3 passed
  condition 4, partition: rate 1 passed
  condition 4, recursion: rate 1 passed
  'fixed bandwidth: the risk vanishes': rate 1 control
  'k-NN: the risk vanishes': rate 1 passed
  'partition: exact risk': rate 3 passed
  'partition: the risk vanishes': rate 1 passed
  'peeking at Y: the risk vanishes': rate 1 control
  'recursion: exact risk': rate 3 passed
  'recursion: the risk vanishes': rate 1 passed
  verdict: confirmed
