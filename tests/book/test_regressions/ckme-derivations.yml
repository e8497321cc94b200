ckme:admissible-region:
  Corollary 12's schedule is inside for every ε > 0: identity 1 passed
  and its balls just keep their mass: identity 1 passed
  the series give what the estimator accepts: identity 1 passed
  the steps' own squares: identity 1 control
  verdict: confirmed
ckme:exact-recursion:
  against every sample: identity 1 passed
  no cross term: identity 1 control
  the oracle: identity 1 passed
  verdict: confirmed
ckme:integrated-rate:
  (L) is under the risk: bound 4 passed
  'default, normal inputs: a power of n': bound 1 control
  'part 2''s order: it falls no faster, from 10¹² on': bound 1 passed
  'printed, normal inputs: a power of n': bound 1 control
  'printed, uniform inputs: a power of n': bound 1 passed
  the convexity in (C): identity 1 passed
  verdict: confirmed
ckme:rate-proof:
  no start-up term: rate 3 control
  the bias tends to β/(c − κ): identity 1 passed
  the least term rules: rate 3 passed
  the mean fraction: identity 1 passed
  the pull: identity 1 passed
  verdict: confirmed
