clt:lem-5.1:
  'all finite unions of boxes: stable in n': rate 1 control
  'first class: stable in n': rate 1 passed
  'intervals alone: Kuiper''s mean': rate 4 passed
  'second class: stable in n': rate 1 passed
  verdict: confirmed
clt:lem-a.2:
  the remainder vanishes with no cell-mass term: rate 1 control
  the remainder's slope for fixed schemes: rate 1 passed
  the worst admitted scheme's remainder vanishes: rate 1 passed
  verdict: confirmed
clt:lem-a.3:
  the cap does not matter: rate 1 passed
  the cap does not matter for noise of infinite variance: rate 1 control
  the count of samples at the cap against its exact law: distribution 1 passed
  the mean square against π²/3, for every leaf: rate 3 passed
  the mean square is under Doob's bound: bound 3 passed
  verdict: confirmed
clt:thm-4.5:
  its derivative converges: rate 1 passed
  the estimator centres on the sample's flow: distribution 195 passed
  the estimator converges: rate 1 passed
  the flow converges: rate 1 passed
  the forest converges: rate 1 passed
  verdict: confirmed
  with large Y dropped, the flow converges: rate 1 control
