piks:fig-2:
  at the smallest m it is the oracle's: distribution 4 control
  at the two largest m it is the oracle's: distribution 8 passed
  on the plateau it is PIKSRegressor: identity 1 passed
  the error never rises with m: distribution 36 passed
  the expansion equals Nyström's solver: identity 400 passed
  the plateau is at most σ²/n: rate 4 passed
  verdict: confirmed
  with γ = 0 it is the oracle's: distribution 4 control
piks:fig-3:
  each axis lowers the error by 5%: distribution 4 passed
  'full lattice: the simulation matches the equivalent': rate 15 passed
  'full lattice: the tuned slopes are the proposition''s': rate 5 passed
  'full lattice: with γ = 0 the slopes are the proposition''s': rate 5 control
  the simulation is PIKSRegressor: identity 20 passed
  three axes steepen the slope as predicted: rate 1 control experiment
  verdict: not-reproduced
piks:matern-order:
  the transform decays with s = 3: rate 1 control printed
  the transform decays with s = 7/2: rate 1 passed
  verdict: corrected
