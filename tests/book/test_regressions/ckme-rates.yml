ckme:rate:
  'bias: exact mean': rate 8 passed
  'bias: the exponent': rate 1 passed
  'edge: bias exponent halves': rate 1 passed
  'edge: c halves': rate 1 passed
  no bias term: rate 1 control
  no start-up term: rate 1 control
  no variance term: rate 1 control
  'start-up: exact mean': rate 8 passed
  'start-up: the exponent': rate 1 passed
  the map: rate 33 passed
  'variance: exact mean': rate 8 passed
  'variance: the exponent': rate 1 passed
  verdict: confirmed
ckme:units:
  'default, long interval: learns': bound 1 passed
  'default: the manual''s formulas': identity 38 passed
  'default: the same error in both units': identity 36 passed
  'printed, long interval: learns': bound 1 control
  'printed, unit interval: learns': bound 1 passed
  'printed: the same error in both units': identity 120 control
  'printed: the stall is as predicted': rate 3 passed
  verdict: confirmed
