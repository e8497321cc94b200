piks:lem-a.4:
  N_V, N_D and B, by definition: identity 6 passed
  error under the decomposition: bound 2400 passed
  no bias term: bound 2400 control
  the four terms, by definition: identity 4 passed
  the simulation is PIKSRegressor: identity 169 passed
  verdict: confirmed
piks:lem-a.5:
  no κ²: bound 3 control printed
  the four terms, by definition: identity 4 passed
  the printed limit: identity 1 passed
  upper limits met: bound 14 passed
  verdict: corrected
  Δ3 at most 1/2: bound 4 passed
  κ² is the trace: identity 2 passed
  λ scales with the kernel: identity 4 passed
piks:lem-a.6:
  attained: identity 1 passed
  exponent 1/4: bound 1871 control
  in every sample: bound 1871 passed
  verdict: confirmed
piks:lem-a.7:
  it ignores the kernel's scale: identity 4 passed
  the corrected bound: bound 8 passed
  the exact mean square: rate 4 passed
  verdict: corrected
  σ = LκN: bound 4 control printed
piks:lem-a.8:
  falls as 1/√n: rate 1 passed
  repeated draws: bound 4 control
  the bound: bound 4 passed
  the bound is the printed one: identity 4 passed
  the four terms, by definition: identity 4 passed
  verdict: confirmed
piks:thm-3.1:
  K is bounded by κ²: bound 360 passed
  N_V, N_D and B, by definition: identity 6 passed
  'as above: the predicted error': rate 81 passed
  'as above: the proof''s bound': bound 81 passed
  biased derivatives: bound 81 control
  'gradient: the predicted error': rate 81 passed
  'gradient: the proof''s bound': bound 81 passed
  'gradient: the simulation is PIKSRegressor': identity 169 passed
  'large κ: the predicted error': rate 81 passed
  'large κ: the proof''s bound': bound 81 passed
  no bias term: bound 81 control
  'small κ: the predicted error': rate 36 passed
  'small κ: the proof''s bound': bound 36 passed
  the deterministic equivalent: rate 81 passed
  the simulation is PIKSRegressor: identity 169 passed
  verdict: confirmed
  'ρ_D ≠ ρ: the predicted error': rate 81 passed
  'ρ_D ≠ ρ: the proof''s bound': bound 81 passed
  'ρ_D ≠ ρ: the simulation is PIKSRegressor': identity 169 passed
