clt:rem-4.12:
  bounded by 2 at α = 1, γ = ½: identity 60 passed
  integrable for γ < 1 + α: rate 1 passed
  integrable for γ > 1 + α: rate 1 control
  the diagonal grows with exponent α − γ: rate 4 passed
  the integral against its closed form: identity 6 passed
  the sampled integral at depth 3 against its closed form: identity 1 passed
  unbounded for γ ≤ α: rate 2 control printed
  unbounded for γ ≥ α: rate 6 passed
  verdict: corrected
clt:small-alpha:
  'boundary, α > ½: normal shape': distribution 4 passed
  'boundary, α > ½: the limit''s variance': distribution 2 passed
  'boundary: rate min(α, ½)': rate 7 passed
  'boundary: rate ½ for α ≤ 0.3': rate 3 control
  graded bins against the estimator: distribution 2 passed
  'interior: normal shape': distribution 14 passed
  'interior: rate ½': rate 7 passed
  'interior: the limit''s variance': distribution 7 passed
  verdict: confirmed
