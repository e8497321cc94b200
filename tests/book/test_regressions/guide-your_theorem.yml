guide:median:
  centred at the true median: distribution 1 passed
  normal shape: distribution 2 passed
  the limit's variance: distribution 1 passed
  the limit's variance, unpaired: distribution 1 passed
  the mean's variance: distribution 1 control
  verdict: confirmed
