piks:equivalent:
  crowding up to 1/8: rate 2 passed
  near interpolation, within a factor of two: distribution 1 control
  step 1: identity 1 passed
  verdict: confirmed
piks:linear-programme:
  Corollary 3.1: identity 1 passed
  Corollary 3.2: identity 1 passed
  PaperSchedule: identity 2 passed
  m_crit: identity 1 passed
  the paper's γ: identity 1 passed
  verdict: confirmed
  without the derivatives' noise: identity 1 control
piks:sharp-r-proof:
  an r below r* is enough: rate 3 control
  the inner sum's order: rate 1 passed
  the outer sum's threshold: identity 1 passed
  the trace is under its bound: bound 6 passed
  the two sets of frequencies give r*: rate 3 passed
  verdict: confirmed
piks:tuned-rate:
  Cauchy-Schwarz: identity 1 passed
  and the error is of order n^(−t) or less: rate 5 passed
  the paper's bound is sharp: rate 5 control
  the proof's pair can be attained: bound 10 passed
  there, R and R_D hardly feed back: identity 10 passed
  tuned numerically: rate 5 passed
  verdict: confirmed
