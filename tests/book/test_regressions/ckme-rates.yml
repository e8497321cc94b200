ckme:rate:
  across the map the exponent is γ: rate 33 passed
  'bias: the exact curve''s exponent is γ': rate 1 passed
  'bias: the exponent is the least of the other two': rate 1 control
  'bias: the simulated mean matches the exact one': rate 8 passed
  'edge: bias exponent halves': rate 1 passed
  'edge: c halves': rate 1 passed
  'start-up: the exact curve''s exponent is γ': rate 1 passed
  'start-up: the exponent is the least of the other two': rate 1 control
  'start-up: the simulated mean matches the exact one': rate 8 passed
  'variance: the exact curve''s exponent is γ': rate 1 passed
  'variance: the exponent is the least of the other two': rate 1 control
  'variance: the simulated mean matches the exact one': rate 8 passed
  verdict: confirmed
ckme:units:
  'default, long interval: learns': bound 1 passed
  'default: aₙ and rₙ equal the manual''s formulas': identity 38 passed
  'default: the same error in both units': identity 36 passed
  'printed, long interval: learns': bound 1 control
  'printed, unit interval: learns': bound 1 passed
  'printed: the same error in both units': identity 120 control
  'printed: the stall is as predicted': rate 3 passed
  verdict: confirmed
