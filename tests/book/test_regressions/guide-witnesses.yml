ckme:witnesses:
  equation (49): identity 1 passed
  equation (49), as printed: identity 1 control printed
  verdict: corrected
clt:witnesses:
  Lemma 5.5: identity 1 passed
  Lemma 5.5, as printed: identity 1 control printed
  Proposition 2.2: identity 1 passed
  Proposition 2.2, as printed: identity 1 control printed
  Remark 4.11: identity 1 passed
  Remark 4.11, as printed: identity 1 control printed
  Remark 4.12: identity 1 passed
  Remark 4.12, as printed: identity 1 control printed
  equation (17): identity 1 passed
  equation (17), as printed: identity 1 control printed
  equation (43): identity 1 passed
  equation (43), as printed: identity 1 control printed
  verdict: corrected
  σ_B²: identity 1 passed
  σ_B², as printed: identity 1 control printed
piks:witnesses:
  Figure 3's kernel has α = 0: identity 1 passed
  Lemma A.5: identity 1 passed
  Lemma A.5, as printed: identity 1 control printed
  Lemma A.7: identity 1 passed
  Lemma A.7, as printed: identity 1 control printed
  the Matérn order: identity 1 passed
  the Matérn order, as printed: identity 1 control printed
  the role of r: identity 1 passed
  the role of r, as printed: identity 1 control printed
  verdict: corrected
