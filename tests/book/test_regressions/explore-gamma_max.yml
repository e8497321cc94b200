explore:gamma-max:
  over an exponent that is a tenth higher: identity 1 control
  the estimator's leaves: distribution 5 passed
  the leaves' masses add up to 1: distribution 1 passed
  the tail's exponent, over the prediction: identity 1 passed
  verdict: confirmed
