piks:lem-a.4:
  the error is at most estimation plus bias: bound 2400 passed
  the error is at most the estimation term alone: bound 2400 control
  the four simulated terms equal their definitions: identity 4 passed
  the library's N_V, N_D and B equal their definitions: identity 6 passed
  the simulation is PIKSRegressor: identity 169 passed
  verdict: confirmed
piks:lem-a.5:
  each κ² equals its covariance's trace: identity 2 passed
  the control's λ is the printed limit: identity 1 passed
  the corrected limit on λ scales with the kernel: identity 4 passed
  the four simulated terms equal their definitions: identity 4 passed
  verdict: corrected
  with κ² in the condition, Δ3 is at most 1/2: bound 4 passed
  without κ² in the condition, Δ3 is at most 1/2: bound 3 control printed
  λ and λ/γ are under their upper limits: bound 14 passed
piks:lem-a.6:
  the largest ratio of Δ1 to its bound is 1: identity 1 passed
  verdict: confirmed
  Δ1 is under its bound in every sample: bound 1871 passed
  Δ1 is under the bound with exponent 1/4: bound 1871 control
piks:lem-a.7:
  that bound is the same at the kernel's own scale: identity 4 passed
  the mean square of Δ_V matches the exact one: rate 4 passed
  verdict: corrected
  Δ_V is under the bound with σ = LN: bound 8 passed
  Δ_V is under the bound with σ = LκN: bound 4 control printed
piks:lem-a.8:
  the four simulated terms equal their definitions: identity 4 passed
  the library's bound equals the printed formula: identity 4 passed
  verdict: confirmed
  with repeated draws, Δ2 is under its bound: bound 4 control
  Δ2 falls as 1/√n: rate 1 passed
  Δ2 is under its bound: bound 4 passed
piks:thm-3.1:
  K is at most 1.3 max(1, κ²): bound 360 passed
  'as above: the error is under the proof''s bound': bound 81 passed
  'as above: the error matches the first-order prediction': rate 81 passed
  'gradient: the error is under the proof''s bound': bound 81 passed
  'gradient: the error matches the first-order prediction': rate 81 passed
  'gradient: the simulation is PIKSRegressor': identity 169 passed
  'large κ: the error is under the proof''s bound': bound 81 passed
  'large κ: the error matches the first-order prediction': rate 81 passed
  'small κ: the error is under the proof''s bound': bound 36 passed
  'small κ: the error matches the first-order prediction': rate 36 passed
  the error is under the bound without its bias term: bound 81 control
  the error matches the deterministic equivalent: rate 81 passed
  the library's N_V, N_D and B equal their definitions: identity 6 passed
  the simulation is PIKSRegressor: identity 169 passed
  verdict: confirmed
  with biased derivatives, the error is under the bound: bound 81 control
  'ρ_D ≠ ρ: the error is under the proof''s bound': bound 81 passed
  'ρ_D ≠ ρ: the error matches the first-order prediction': rate 81 passed
  'ρ_D ≠ ρ: the simulation is PIKSRegressor': identity 169 passed
