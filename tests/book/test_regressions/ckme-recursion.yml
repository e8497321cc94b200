ckme:eq-44:
  in reverse order, the estimate equals the loop: identity 16 control
  the stream equals the loop: identity 16 passed
  the stream's size stays the same: identity 1 passed
  the weighted form equals the loop: identity 16 passed
  verdict: confirmed
ckme:eq-49:
  (49) sums to one: identity 1 control printed
  corrected (49) reproduces (43): identity 5 passed
  the estimator's weights reproduce (43): identity 5 passed
  the printed weights fall short by (1 − w₁)P₁: identity 1 passed
  they sum to one: identity 1 passed
  verdict: corrected
ckme:rem-13:
  '(i): all exceed 1/2 up to t = 1/2': bound 204 passed
  '(ii) heavy tail: the mean vanishes': bound 1 control
  '(ii): K(s/h)/r vanishes': bound 4 passed
  '(ii): none increases': bound 4000 passed
  all lie between 0 and 1: bound 4004 passed
  'box: the mean vanishes': bound 1 passed
  'box: the simulated mean matches the exact one': rate 4 passed
  'cauchy: the mean vanishes': bound 1 passed
  'cauchy: the simulated mean matches the exact one': rate 4 passed
  'epanechnikov: the mean vanishes': bound 1 passed
  'epanechnikov: the simulated mean matches the exact one': rate 4 passed
  'gaussian: the mean vanishes': bound 1 passed
  'gaussian: the simulated mean matches the exact one': rate 4 passed
  'heavy tail: K(s/h)/r vanishes': bound 1 control
  'laplace: the mean vanishes': bound 1 passed
  'laplace: the simulated mean matches the exact one': rate 4 passed
  verdict: confirmed
ckme:thm-10:
  (121) holds on every path: bound 6400 passed
  (121) holds with θ = 0: bound 6400 control
  'ring: the ceiling vanishes': bound 1 passed
  'ring: the mean vanishes': bound 1 passed
  'ring: the paths keep under the ceiling': bound 11 passed
  'ring: the simulated mean matches the exact one': rate 11 passed
  'rough: the ceiling vanishes': bound 1 passed
  'rough: the mean vanishes': bound 1 passed
  'rough: the paths keep under the ceiling': bound 11 passed
  'rough: the simulated mean matches the exact one': rate 11 passed
  'summable steps: the ceiling vanishes': bound 1 control
  'summable steps: the mean vanishes': bound 1 control
  'summable steps: the simulated mean matches the exact one': rate 11 passed
  the mean of (122)'s left side is the exact variance: rate 1 passed
  'vanishing mass: the ceiling vanishes': bound 1 control
  'vanishing mass: the mean vanishes': bound 1 control
  'vanishing mass: the simulated mean matches the exact one': rate 11 passed
  verdict: confirmed
ckme:thm-11:
  '(i) ring on atoms: the mean vanishes': bound 1 control
  '(i) ring on atoms: the simulated mean matches the exact one': rate 4 passed
  '(ii) heavy tail: the mean vanishes': bound 1 control
  '(ii) heavy tail: the simulated mean matches the exact one': rate 4 passed
  '(iii) steps too large: the mean vanishes': bound 1 control
  '(iii) steps too large: the simulated mean matches the exact one': rate 4 passed
  '(iii) steps too small: the mean vanishes': bound 1 control
  '(iii) steps too small: the simulated mean matches the exact one': rate 4 passed
  '(iv) kernel too large: the error never exceeds 2': bound 80 control
  '(v) balls too small: the mean vanishes': bound 1 control
  '(v) balls too small: the simulated mean matches the exact one': rate 4 passed
  the error never exceeds 2: bound 80 passed
  'valid: the ceiling vanishes': bound 1 passed
  'valid: the mean vanishes': bound 1 passed
  'valid: the paths keep under the ceiling': bound 11 passed
  'valid: the simulated mean matches the exact one': rate 11 passed
  verdict: confirmed
