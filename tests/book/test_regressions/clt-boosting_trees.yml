clt:lem-4.2:
  every grid is under the closed form: bound 9 passed
  one tree's norm stops growing: rate 1 control
  the finest grid's norm against the closed form: identity 1 passed
  the mean of ‖Ψ‖² is at least the squared norm: bound 1 passed
  the norm stops growing: rate 1 passed
  verdict: confirmed
clt:lem-5.3:
  'depth 3: equality on the span': identity 200 passed
  'depth 3: ‖Φ‖ is at most ‖Ψ‖': bound 200 passed
  'stumps: equality on the span': identity 200 passed
  'stumps: ‖Φ‖ is at most ‖Ψ‖': bound 200 passed
  the inequality with the leaves averaged, not summed: bound 200 control
  the kernel is the chance of one leaf: distribution 36 passed
  verdict: confirmed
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
  'depth 2: sampled splits against reweighted proposals': distribution 6 passed
  'depth 2: splits follow the proposals'' law': distribution 6 control
  'depth 2: the density has mass 1': distribution 1 passed
  'depth 2: the density is at most K³': bound 30000 passed
  'depth 2: the estimator''s splits against reweighted proposals': distribution 6
    passed
  'stumps: cuts follow density (41)': distribution 20 passed
  'stumps: cuts follow the proposals'' law': distribution 20 control
  'stumps: the density has mass 1': identity 1 passed
  'stumps: the density is at most K': bound 50 passed
  verdict: confirmed
