clt:bound-3.3:
  both variances, in the controls' model: distribution 2 passed
  mean square norm of the fluctuations: rate 11 passed
  the bound holds: bound 11 passed
  the bound holds with the rare input: bound 1 passed
  the bound is twice the truth at early times: identity 1 passed
  the bound with the rare input and the printed identities: bound 1 control printed
  the constants against integrals over one row: identity 3 passed
  the moment with a rare large input: distribution 1 passed
  upper bounds on the three constants: bound 3 passed
  variance of B: distribution 1 passed
  variance of B as printed: distribution 1 control printed
  variance of C: distribution 1 passed
  variance of C with its mean left in: distribution 1 control
  verdict: corrected
clt:quadratic-bound:
  half the bound: bound 11 control
  the limit law obeys the bound: bound 11 passed
  the rare input obeys the bound: bound 1 passed
  the simulation obeys the bound: bound 11 passed
  verdict: confirmed
clt:thm-3.3:
  (B, C) is centred: distribution 6 passed
  (B, C) is normal: distribution 12 passed
  B and C independent: distribution 21 control
  closed form (20) against the equation: identity 205 passed
  covariance of (B, C): distribution 21 passed
  covariance of (B, C) in the controls' model: distribution 21 passed
  covariance of the flow in the controls' model: distribution 21 passed
  covariance of the flow, derivative included: distribution 78 passed
  no fluctuation of B: distribution 21 control
  squared error of a growing sample against the limit's: rate 4 passed
  the flow in coordinates against the fits, derivative included: identity 400 passed
  the flow is centred: distribution 12 passed
  the flow is normal: distribution 24 passed
  the remainder vanishes, uniformly in time: rate 1 passed
  the remainder with no damping: rate 1 control
  verdict: confirmed
