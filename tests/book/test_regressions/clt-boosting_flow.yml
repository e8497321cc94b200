clt:def-4.3:
  'classifier: centred on its ODE': distribution 30 passed
  'logistic loss: the fit is the plain chain': identity 30 passed
  logistic risk never rises: bound 40 passed
  'regressor at depth 2: centred on banks': distribution 30 passed
  'regressor: centred on the ODE': distribution 30 passed
  'regressor: squared distance ∝ step': rate 1 passed
  squared distance ∝ step: rate 1 passed
  squared distance ∝ step, with the step in fact fixed: rate 1 control
  'squared loss: the fit is the plain chain': identity 30 passed
  squared risk never rises: bound 40 passed
  the chains centre on the ODE of other trees: distribution 30 control
  the finest chains centre on the ODE: distribution 30 passed
  verdict: confirmed
clt:lem-4.4:
  'logistic loss: the derivative against central differences': identity 30 passed
  'squared loss: the derivative against central differences': identity 30 passed
  the flow is Lipschitz in an observation: rate 1 passed
  the forest is Lipschitz in F: rate 1 passed
  the forest's norm under its linear bound: bound 4 passed
  the greedy flow is Lipschitz in an observation: rate 1 control
  the greedy forest is Lipschitz in F: rate 1 control
  verdict: confirmed
clt:lem-5.5:
  'logistic loss: the derivative against central differences': identity 64 passed
  'squared loss: the derivative against central differences': identity 64 passed
  the expansion's remainder has order two: rate 1 passed
  the forest's norm under its linear bound: bound 4 passed
  the remainder has order two without the softmax term: rate 1 control
  verdict: corrected
  without (29), the norm grows at the predicted rate: rate 1 passed
  𝒯(0) is in ℋ under (29): rate 1 passed
  𝒯(0) is in ℋ without (29): rate 1 control printed
clt:lem-a.1:
  the largest ‖∇Ψ₁‖ against Lκ: identity 2 passed
  verdict: confirmed
  ‖∇Ψ‖ is bounded, logistic loss: bound 1200 passed
  ‖∇Ψ‖ is bounded, squared loss: bound 1200 passed
  ‖∇Ψ₁‖ ≤ Lκ, logistic loss: bound 1200 passed
  ‖∇Ψ₁‖ ≤ Lκ, squared loss: bound 1200 passed
  ‖∇Ψ₁‖ ≤ Lκ/2: bound 1200 control
