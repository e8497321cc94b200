ckme:eq-44:
  reversed order: identity 16 control
  the stream equals the loop: identity 16 passed
  the stream's size stays the same: identity 1 passed
  the weighted form equals the loop: identity 16 passed
  verdict: confirmed
ckme:eq-49:
  (49) sums to one: identity 1 control printed
  corrected (49) reproduces (43): identity 5 passed
  the estimator's weights reproduce (43): identity 5 passed
  the printed shortfall: identity 1 passed
  they sum to one: identity 1 passed
  verdict: corrected
ckme:rem-13:
  '(i): all exceed 1/2 up to t = 1/2': bound 204 passed
  '(ii) heavy tail: the mean vanishes': rate 1 control
  '(ii): K(s/h)/r vanishes': bound 4 passed
  '(ii): none increases': bound 4000 passed
  all lie between 0 and 1: bound 4004 passed
  'box: exact mean': rate 4 passed
  'box: the mean vanishes': rate 1 passed
  'cauchy: exact mean': rate 4 passed
  'cauchy: the mean vanishes': rate 1 passed
  'epanechnikov: exact mean': rate 4 passed
  'epanechnikov: the mean vanishes': rate 1 passed
  'gaussian: exact mean': rate 4 passed
  'gaussian: the mean vanishes': rate 1 passed
  'heavy tail: K(s/h)/r vanishes': bound 1 control
  'laplace: exact mean': rate 4 passed
  'laplace: the mean vanishes': rate 1 passed
  verdict: confirmed
ckme:thm-10:
  'ring: exact mean': rate 12 passed
  'ring: paths settle': bound 1 passed
  'ring: the mean vanishes': rate 1 passed
  'summable steps: exact mean': rate 12 passed
  'summable steps: paths settle': bound 1 control
  'summable steps: the mean vanishes': rate 1 control
  'vanishing mass: exact mean': rate 12 passed
  'vanishing mass: paths settle': bound 1 control
  'vanishing mass: the mean vanishes': rate 1 control
  verdict: confirmed
ckme:thm-11:
  '(i) ring on atoms: exact mean': rate 4 passed
  '(i) ring on atoms: the mean vanishes': rate 1 control
  '(ii) heavy tail: exact mean': rate 4 passed
  '(ii) heavy tail: the mean vanishes': rate 1 control
  '(iii) steps too large: exact mean': rate 4 passed
  '(iii) steps too large: the mean vanishes': rate 1 control
  '(iii) steps too small: exact mean': rate 4 passed
  '(iii) steps too small: the mean vanishes': rate 1 control
  '(iv) kernel too large: the error never exceeds 2': bound 80 control
  '(v) balls too small: exact mean': rate 4 passed
  '(v) balls too small: the mean vanishes': rate 1 control
  the error never exceeds 2: bound 80 passed
  'valid: exact mean': rate 12 passed
  'valid: paths settle': bound 1 passed
  'valid: the mean vanishes': rate 1 passed
  verdict: confirmed
