guide:median:
  centred at the true median: distribution 1 passed
  normal shape: distribution 2 passed
  the mean's variance: distribution 1 control
  variance π/2: distribution 1 passed
  verdict: confirmed
