ckme:cor-12:
  'Cantor law: exact risk': rate 5 passed
  'Cantor law: paths over the ceiling': bound 5 passed
  'Cantor law: the ceiling vanishes': bound 1 passed
  'Cantor law: the mean vanishes': bound 1 passed
  'five dimensions: exact risk': rate 5 passed
  'five dimensions: paths over the ceiling': bound 5 passed
  'five dimensions: the ceiling vanishes': bound 1 passed
  'five dimensions: the mean vanishes': bound 1 passed
  'plane, told p = 1: exact risk': rate 5 passed
  'plane, told p = 1: the mean vanishes': bound 1 control
  'plane: exact risk': rate 5 passed
  'plane: paths over the ceiling': bound 5 passed
  'plane: the ceiling vanishes': bound 1 passed
  'plane: the mean vanishes': bound 1 passed
  'ten atoms: exact risk': rate 5 passed
  'ten atoms: paths over the ceiling': bound 5 passed
  'ten atoms: the ceiling vanishes': bound 1 passed
  'ten atoms: the mean vanishes': bound 1 passed
  verdict: confirmed
ckme:cor-14:
  'hyperbolic, told p = 1: exact risk': rate 5 passed
  'hyperbolic, told p = 1: the mean vanishes': bound 1 control
  'hyperbolic: exact risk': rate 5 passed
  'hyperbolic: paths over the ceiling': bound 5 passed
  'hyperbolic: the ceiling vanishes': bound 1 passed
  'hyperbolic: the mean vanishes': bound 1 passed
  'sphere, told p = 1: exact risk': rate 5 passed
  'sphere, told p = 1: the mean vanishes': bound 1 control
  'sphere: exact risk': rate 5 passed
  'sphere: paths over the ceiling': bound 5 passed
  'sphere: the ceiling vanishes': bound 1 passed
  'sphere: the mean vanishes': bound 1 passed
  verdict: confirmed
ckme:cor-15:
  (79) without the shift term: bound 8000 control
  'one bump, told p = 1: exact risk': rate 5 passed
  'one bump, told p = 1: the mean vanishes': bound 1 control
  'one bump: exact risk': rate 5 passed
  'one bump: paths over the ceiling': bound 5 passed
  'one bump: the ceiling vanishes': bound 1 passed
  'one bump: the mean vanishes': bound 1 passed
  sampled distances equal the closed form: identity 8000 passed
  the Lipschitz bound (79): bound 8000 passed
  'two bumps: exact risk': rate 5 passed
  verdict: confirmed
ckme:lem-32:
  a long step on a meridian attains 1: identity 1 passed
  both constants are attained: identity 2 passed
  'hyperbolic plane: stretch at most C': bound 4000 passed
  'hyperbolic: half the constant': bound 4000 control
  'sphere: half the constant': bound 4000 control
  'sphere: stretch at most 1': bound 4000 passed
  verdict: confirmed
