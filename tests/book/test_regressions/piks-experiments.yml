piks:fig-2:
  flat from the start: distribution 4 control
  it never rises: distribution 36 passed
  on the plateau it is PIKSRegressor: identity 1 passed
  the expansion is Nyström's: identity 400 passed
  the plateau is at most σ²/n: rate 4 passed
  then it is flat, on the oracle's error: distribution 8 passed
  verdict: confirmed
  γ = 0: distribution 4 control
piks:fig-3:
  each axis lowers the error by 5%: distribution 4 passed
  full lattice, γ = 0: rate 5 control
  'full lattice: simulation': rate 15 passed
  'full lattice: the proposition''s slopes': rate 5 passed
  the simulation is PIKSRegressor: identity 20 passed
  three axes steepen the slope as predicted: rate 1 control experiment
  verdict: not-reproduced
piks:matern-order:
  s = 3: rate 1 control printed
  s = 7/2: rate 1 passed
  verdict: corrected
