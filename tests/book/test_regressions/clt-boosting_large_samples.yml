clt:lem-5.1:
  all finite unions of boxes: rate 1 control
  'first class: stable in n': rate 1 passed
  'intervals alone: Kuiper''s mean': rate 4 passed
  'second class: stable in n': rate 1 passed
  verdict: confirmed
clt:lem-a.2:
  fixed schemes: rate 1 passed
  no cell-mass term: rate 1 control
  uniformly over admitted schemes: rate 1 passed
  verdict: confirmed
clt:lem-a.3:
  noise of infinite variance: rate 1 control
  samples at the cap: distribution 1 passed
  the cap does not matter: rate 1 passed
  under Doob's bound: bound 3 passed
  verdict: confirmed
  π²/3 for every leaf: rate 3 passed
clt:thm-4.5:
  its derivative converges: rate 1 passed
  the estimator centres on the sample's flow: distribution 195 passed
  the estimator converges: rate 1 passed
  the flow converges: rate 1 passed
  the forest converges: rate 1 passed
  verdict: confirmed
  with large Y dropped, the flow converges: rate 1 control
