clt:power-densities:
  an inner slab's mass is of the order of its width: rate 3 passed
  an interval's mass is at least a power of its length: bound 15000 passed
  sampled, over the proposition's: identity 6 passed
  the smaller power: identity 6 control
  verdict: confirmed
clt:stumps-above-half:
  no bias there: distribution 1 control
  the bias at the boundary, for α = 1/4: distribution 1 passed
  the norm at γ = 0: bound 5 control
  the norm at γ = 1/2: bound 5 passed
  the remainder: bound 10 passed
  the remainder's order at α = 3/4: identity 1 passed
  the two limits on γ meet at α = 1/2: identity 1 passed
  verdict: confirmed
clt:three-terms:
  no masses term: identity 1 control
  no residuals term: identity 1 control
  no softmax term: identity 1 control
  the formula: identity 1 passed
  the oracle: identity 1 passed
  the start moves by 1/curvature: identity 1 passed
  verdict: confirmed
clt:without-16:
  the error is under the integral of the forcing: bound 120 passed
  the remainder vanishes: rate 1 passed
  the solver is the definition: identity 50 passed
  verdict: confirmed
  with no damping: rate 1 control
