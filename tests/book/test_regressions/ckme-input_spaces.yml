ckme:cor-12:
  'Cantor law: exact mean': rate 6 passed
  'Cantor law: single paths fall': bound 1 passed
  'Cantor law: the mean vanishes': rate 1 passed
  'five dimensions: exact mean': rate 6 passed
  'five dimensions: the mean vanishes': rate 1 passed
  'plane, told p = 1: exact mean': rate 6 passed
  'plane, told p = 1: single paths fall': bound 1 control
  'plane, told p = 1: the mean vanishes': rate 1 control
  'plane: exact mean': rate 6 passed
  'plane: single paths fall': bound 1 passed
  'plane: the mean vanishes': rate 1 passed
  'ten atoms: exact mean': rate 6 passed
  'ten atoms: single paths fall': bound 1 passed
  'ten atoms: the mean vanishes': rate 1 passed
  verdict: confirmed
ckme:cor-14:
  'hyperbolic, told p = 1: exact mean': rate 6 passed
  'hyperbolic, told p = 1: single paths fall': bound 1 control
  'hyperbolic, told p = 1: the mean vanishes': rate 1 control
  'hyperbolic: exact mean': rate 6 passed
  'hyperbolic: single paths fall': bound 1 passed
  'hyperbolic: the mean vanishes': rate 1 passed
  'sphere, told p = 1: exact mean': rate 6 passed
  'sphere, told p = 1: single paths fall': bound 1 control
  'sphere, told p = 1: the mean vanishes': rate 1 control
  'sphere: exact mean': rate 6 passed
  'sphere: single paths fall': bound 1 passed
  'sphere: the mean vanishes': rate 1 passed
  verdict: confirmed
ckme:cor-15:
  (79) without the shift term: bound 8000 control
  'bandwidth too small: single paths fall': bound 1 control
  'one bump: exact mean': rate 6 passed
  'one bump: single paths fall': bound 1 passed
  'one bump: the mean vanishes': rate 1 passed
  sampled distances equal the closed form: identity 8000 passed
  the Lipschitz bound (79): bound 8000 passed
  'two bumps: exact mean': rate 6 passed
  'two bumps: single paths fall': bound 1 passed
  'two bumps: the mean vanishes': rate 1 passed
  verdict: confirmed
ckme:lem-32:
  a long step on a meridian attains 1: identity 1 passed
  both constants are attained: identity 2 passed
  'hyperbolic plane: stretch at most C': bound 4000 passed
  'hyperbolic: half the constant': bound 4000 control
  'sphere: half the constant': bound 4000 control
  'sphere: stretch at most 1': bound 4000 passed
  verdict: confirmed
