clt:bound-3.3:
  it is twice the truth at early times: identity 1 passed
  mean square norm of the fluctuations: rate 11 passed
  the bound holds: bound 11 passed
  upper bounds on the three constants: bound 3 passed
  variance of B: distribution 1 passed
  variance of B as printed: distribution 1 control printed
  variance of C: distribution 1 passed
  variance of C as printed: distribution 1 control printed
  verdict: corrected
clt:quadratic-bound:
  half the bound: bound 11 control
  the limit law obeys the bound: bound 11 passed
  the simulation obeys it: bound 11 passed
  verdict: confirmed
clt:thm-3.3:
  (B, C) is centred: distribution 6 passed
  (B, C) is normal: distribution 12 passed
  B and C independent: distribution 21 control
  closed form (20) against the equation: identity 400 passed
  covariance of (B, C): distribution 21 passed
  covariance of the flow: distribution 21 passed
  no fluctuation of B: distribution 21 control
  the flow is centred: distribution 6 passed
  the flow is normal: distribution 12 passed
  verdict: confirmed
