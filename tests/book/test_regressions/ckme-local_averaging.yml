ckme:lem-7:
  'Nadaraya-Watson: the bias matches the exact one': rate 3 passed
  'Nadaraya-Watson: the exact bias → 0': bound 2 passed
  'fixed bandwidth: the bias matches the exact one': rate 3 passed
  'fixed bandwidth: the exact bias → 0': bound 1 control
  'fixed bandwidth: the exact rough bias → 0': bound 1 control
  'k-NN: the bias matches the exact one': rate 3 passed
  'k-NN: the exact bias → 0': bound 2 passed
  'partition: the bias matches the exact one': rate 3 passed
  'partition: the exact bias → 0': bound 2 passed
  'recursion: the bias matches the exact one': rate 3 passed
  'recursion: the exact bias → 0': bound 2 passed
  'rough model: the bias matches the exact one': rate 6 passed
  verdict: confirmed
ckme:lem-8:
  '1-NN: the exact variance → 0': bound 1 control
  '1-NN: the variance matches the exact one': rate 6 passed
  'Nadaraya-Watson: the exact variance → 0': bound 2 passed
  'Nadaraya-Watson: the two sides of (39) agree': distribution 1 passed
  'Nadaraya-Watson: the variance matches the exact one': rate 6 passed
  'fixed bandwidth: the variance matches the exact one': rate 6 passed
  'k-NN: the exact variance → 0': bound 2 passed
  'k-NN: the two sides of (39) agree': distribution 1 passed
  'k-NN: the variance matches the exact one': rate 6 passed
  'partition: the exact variance → 0': bound 2 passed
  'partition: the two sides of (39) agree': distribution 1 passed
  'partition: the variance matches the exact one': rate 6 passed
  'peeking at Y: the two sides of (39) agree': distribution 1 control
  'recursion: the exact variance → 0': bound 2 passed
  'recursion: the two sides of (39) agree': distribution 1 passed
  'recursion: the variance matches the exact one': rate 6 passed
  verdict: confirmed
ckme:thm-21:
  it vanishes like √η: rate 1 passed
  the squared distance equals its formula: identity 5 passed
  under a Radon measure with an atom it vanishes: rate 1 passed
  under a measure that is not Radon it vanishes: rate 1 control
  verdict: confirmed
ckme:thm-6:
  '1-NN: the exact risk → 0': bound 1 control
  '1-NN: the risk matches the exact one': rate 3 passed
  'Nadaraya-Watson: the exact risk → 0': bound 2 passed
  'Nadaraya-Watson: the exact squared weights → 0': bound 1 passed
  'Nadaraya-Watson: the risk matches the exact one': rate 3 passed
  'condition 1: the weights are non-negative and sum to one': bound 1200 passed
  'condition 2: a spike''s weighted mean is at most 2': bound 24 passed
  'condition 3: the classical rules put no weight on far points': bound 300 passed
  'condition 3: the recursion''s far weight matches the exact one': rate 3 passed
  'condition 4: the squared weights match the exact ones': rate 12 passed
  'fixed bandwidth: the exact risk → 0': bound 1 control
  'fixed bandwidth: the risk matches the exact one': rate 3 passed
  'k-NN: the exact risk → 0': bound 2 passed
  'k-NN: the exact squared weights → 0': bound 1 passed
  'k-NN: the risk matches the exact one': rate 3 passed
  'partition: the exact risk → 0': bound 2 passed
  'partition: the exact squared weights → 0': bound 1 passed
  'partition: the risk matches the exact one': rate 3 passed
  'recursion: the exact far weight → 0': bound 1 passed
  'recursion: the exact risk → 0': bound 2 passed
  'recursion: the exact squared weights → 0': bound 1 passed
  'recursion: the risk matches the exact one': rate 3 passed
  'rough model: the risk matches the exact one': rate 12 passed
  verdict: confirmed
