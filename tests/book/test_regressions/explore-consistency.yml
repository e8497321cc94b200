explore:consistency:
  the error vanishes: bound 1 passed
  the simulated errors are the exact ones: rate 6 passed
  the stream is RecursiveEmbedding: identity 108 passed
  verdict: confirmed
  with summable steps: bound 1 control
