ckme:lem-7:
  'Nadaraya-Watson: bias → 0': bound 2 passed
  'Nadaraya-Watson: exact bias': rate 3 passed
  'fixed bandwidth: bias → 0': bound 1 control
  'fixed bandwidth: exact bias': rate 3 passed
  'fixed bandwidth: rough bias → 0': bound 1 control
  'k-NN: bias → 0': bound 2 passed
  'k-NN: exact bias': rate 3 passed
  'partition: bias → 0': bound 2 passed
  'partition: exact bias': rate 3 passed
  'recursion: bias → 0': bound 2 passed
  'recursion: exact bias': rate 3 passed
  'rough model: exact bias': rate 6 passed
  verdict: confirmed
ckme:lem-8:
  '1-NN: exact variance': rate 6 passed
  '1-NN: variance → 0': bound 1 control
  'Nadaraya-Watson: equation (39)': distribution 1 passed
  'Nadaraya-Watson: exact variance': rate 6 passed
  'Nadaraya-Watson: variance → 0': bound 2 passed
  'fixed bandwidth: exact variance': rate 6 passed
  'k-NN: equation (39)': distribution 1 passed
  'k-NN: exact variance': rate 6 passed
  'k-NN: variance → 0': bound 2 passed
  'partition: equation (39)': distribution 1 passed
  'partition: exact variance': rate 6 passed
  'partition: variance → 0': bound 2 passed
  'peeking at Y: equation (39)': distribution 1 control
  'recursion: equation (39)': distribution 1 passed
  'recursion: exact variance': rate 6 passed
  'recursion: variance → 0': bound 2 passed
  verdict: confirmed
ckme:thm-21:
  a Radon measure with an atom: rate 1 passed
  a measure that is not Radon: rate 1 control
  it vanishes like √η: rate 1 passed
  the exact distance: identity 5 passed
  verdict: confirmed
ckme:thm-6:
  '1-NN: exact risk': rate 3 passed
  '1-NN: risk → 0': bound 1 control
  'Nadaraya-Watson: exact risk': rate 3 passed
  'Nadaraya-Watson: risk → 0': bound 2 passed
  'Nadaraya-Watson: squared weights → 0': bound 1 passed
  condition 1: bound 1200 passed
  condition 2: bound 24 passed
  condition 3, classical rules: bound 300 passed
  'condition 3, recursion: exact far weight': rate 3 passed
  'condition 4: exact squared weights': rate 12 passed
  'fixed bandwidth: exact risk': rate 3 passed
  'fixed bandwidth: risk → 0': bound 1 control
  'k-NN: exact risk': rate 3 passed
  'k-NN: risk → 0': bound 2 passed
  'k-NN: squared weights → 0': bound 1 passed
  'partition: exact risk': rate 3 passed
  'partition: risk → 0': bound 2 passed
  'partition: squared weights → 0': bound 1 passed
  'recursion: exact risk': rate 3 passed
  'recursion: far weight → 0': bound 1 passed
  'recursion: risk → 0': bound 2 passed
  'recursion: squared weights → 0': bound 1 passed
  'rough model: exact risk': rate 12 passed
  verdict: confirmed
