ckme:cor-12:
  'Cantor law: the ceiling vanishes': bound 1 passed
  'Cantor law: the mean vanishes': bound 1 passed
  'Cantor law: the paths keep under the ceiling': bound 5 passed
  'Cantor law: the simulated risk matches the exact one': rate 5 passed
  'five dimensions: the ceiling vanishes': bound 1 passed
  'five dimensions: the mean vanishes': bound 1 passed
  'five dimensions: the paths keep under the ceiling': bound 5 passed
  'five dimensions: the simulated risk matches the exact one': rate 5 passed
  'plane, told p = 1: the mean vanishes': bound 1 control
  'plane, told p = 1: the simulated risk matches the exact one': rate 5 passed
  'plane: the ceiling vanishes': bound 1 passed
  'plane: the mean vanishes': bound 1 passed
  'plane: the paths keep under the ceiling': bound 5 passed
  'plane: the simulated risk matches the exact one': rate 5 passed
  'ten atoms: the ceiling vanishes': bound 1 passed
  'ten atoms: the mean vanishes': bound 1 passed
  'ten atoms: the paths keep under the ceiling': bound 5 passed
  'ten atoms: the simulated risk matches the exact one': rate 5 passed
  verdict: confirmed
ckme:cor-14:
  'hyperbolic, told p = 1: the mean vanishes': bound 1 control
  'hyperbolic, told p = 1: the simulated risk matches the exact one': rate 5 passed
  'hyperbolic: the ceiling vanishes': bound 1 passed
  'hyperbolic: the mean vanishes': bound 1 passed
  'hyperbolic: the paths keep under the ceiling': bound 5 passed
  'hyperbolic: the simulated risk matches the exact one': rate 5 passed
  'sphere, told p = 1: the mean vanishes': bound 1 control
  'sphere, told p = 1: the simulated risk matches the exact one': rate 5 passed
  'sphere: the ceiling vanishes': bound 1 passed
  'sphere: the mean vanishes': bound 1 passed
  'sphere: the paths keep under the ceiling': bound 5 passed
  'sphere: the simulated risk matches the exact one': rate 5 passed
  verdict: confirmed
ckme:cor-15:
  distances are under (79) without its shift term: bound 8000 control
  distances are under the Lipschitz bound (79): bound 8000 passed
  'one bump, told p = 1: the mean vanishes': bound 1 control
  'one bump, told p = 1: the simulated risk matches the exact one': rate 5 passed
  'one bump: the ceiling vanishes': bound 1 passed
  'one bump: the mean vanishes': bound 1 passed
  'one bump: the paths keep under the ceiling': bound 5 passed
  'one bump: the simulated risk matches the exact one': rate 5 passed
  sampled distances equal the closed form: identity 8000 passed
  'two bumps: the simulated risk matches the exact one': rate 5 passed
  verdict: confirmed
ckme:lem-32:
  a long step on a meridian attains 1: identity 1 passed
  both constants are attained: identity 2 passed
  'hyperbolic plane: stretch at most C': bound 4000 passed
  'hyperbolic plane: stretch at most C/2': bound 4000 control
  'sphere: stretch at most 1': bound 4000 passed
  'sphere: stretch at most 1/2': bound 4000 control
  verdict: confirmed
