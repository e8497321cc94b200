clt:def-4.3:
  a fixed step: rate 1 control
  'classifier: centred on its ODE': distribution 30 passed
  'logistic loss: the fit is the plain chain': identity 30 passed
  logistic risk never rises: bound 40 passed
  'regressor at depth 2: centred on banks': distribution 30 passed
  'regressor: centred on the ODE': distribution 30 passed
  'regressor: squared distance ∝ step': rate 1 passed
  squared distance ∝ step: rate 1 passed
  'squared loss: the fit is the plain chain': identity 30 passed
  squared risk never rises: bound 40 passed
  the ODE of other trees: distribution 30 control
  the finest chains centre on the ODE: distribution 30 passed
  verdict: confirmed
clt:lem-4.4:
  derivative, logistic loss: identity 30 passed
  derivative, squared loss: identity 30 passed
  greedy splits, in F: rate 1 control
  greedy splits, in an observation: rate 1 control
  linear growth: bound 4 passed
  the flow is Lipschitz in an observation: rate 1 passed
  the forest is Lipschitz in F: rate 1 passed
  verdict: confirmed
clt:lem-5.5:
  derivative, logistic loss: identity 64 passed
  derivative, squared loss: identity 64 passed
  linear growth: bound 4 passed
  'no softmax term: remainder': rate 1 control
  second-order remainder: rate 1 passed
  verdict: corrected
  without (29), the predicted growth: rate 1 passed
  𝒯(0) is in ℋ under (29): rate 1 passed
  𝒯(0) is in ℋ without (29): rate 1 control printed
clt:lem-a.1:
  half the first bound: bound 1200 control
  that bound is attained: identity 2 passed
  verdict: confirmed
  ‖∇Ψ‖ is bounded, logistic loss: bound 1200 passed
  ‖∇Ψ‖ is bounded, squared loss: bound 1200 passed
  ‖∇Ψ₁‖ ≤ Lκ, logistic loss: bound 1200 passed
  ‖∇Ψ₁‖ ≤ Lκ, squared loss: bound 1200 passed
