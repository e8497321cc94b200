clt:lem-4.2:
  every grid is under the closed form: bound 9 passed
  one tree: rate 1 control
  the finest reaches it: identity 1 passed
  the norm stops growing: rate 1 passed
  verdict: confirmed
  ‖Ψ‖² bounds its square: bound 1 passed
clt:lem-5.3:
  'depth 3: equality on the span': identity 200 passed
  'depth 3: the inequality': bound 200 passed
  'stumps: equality on the span': identity 200 passed
  'stumps: the inequality': bound 200 passed
  the kernel is the chance of one leaf: distribution 36 passed
  verdict: confirmed
  ν as a probability: bound 200 control
clt:lem-5.4:
  (43) without the minus sign: distribution 10 control printed
  'depth 2: banks against sampled trees': distribution 16 passed
  'depth 2: the estimator against banks': distribution 16 passed
  'depth 2: weighted proposals against sampled trees': distribution 16 passed
  'stumps: sampled trees against quadrature': distribution 10 passed
  'stumps: the estimator against quadrature': distribution 10 passed
  'stumps: weighted proposals against quadrature': distribution 10 passed
  verdict: corrected
clt:prop-5.2:
  'depth 2: at most K³': bound 30000 passed
  'depth 2: mass 1': distribution 1 passed
  'depth 2: reweighted proposals': distribution 6 passed
  'depth 2: the estimator''s': distribution 6 passed
  'depth 2: the law Q₀': distribution 6 control
  'stumps: cuts follow density (41)': distribution 20 passed
  'stumps: the density has mass 1': identity 1 passed
  'stumps: the density is at most K': bound 50 passed
  'stumps: the law Q₀': distribution 20 control
  verdict: confirmed
