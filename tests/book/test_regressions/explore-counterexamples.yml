explore:counterexamples:
  Lemma A.5: bound 1 passed
  Lemma A.5, as printed: bound 1 control printed
  Lemma A.6: bound 1 passed
  Lemma A.6 is attained: identity 1 passed
  Lemma A.7: bound 1 passed
  Lemma A.7, as printed: bound 1 control printed
  Lemma A.8: bound 1 passed
  PIKS's four terms: identity 4 passed
  Theorem 1: bound 1 passed
  Theorem 1, with no logarithm: bound 1 control
  after Theorem 3.3: bound 1 passed
  after Theorem 3.3, as printed: bound 1 control printed
  the flow's left side: identity 1 passed
  verdict: corrected
