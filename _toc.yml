format: jb-book
root: book/index
parts:
  - caption: What was found
    chapters:
      - file: book/scoreboard
      - file: book/results
      - file: book/errata
        sections:
          - file: notebooks/guide/witnesses
      - file: book/findings
      - file: book/judging
      - file: book/notation
  - caption: Your own model
    chapters:
      - file: book/explore
      - file: notebooks/explore/sliders
      - file: notebooks/explore/fluctuations
      - file: notebooks/explore/gamma_max
      - file: notebooks/explore/saturation
      - file: notebooks/explore/consistency
      - file: book/atlas
      - file: notebooks/explore/counterexamples
  - caption: Gradient flow and boosting
    chapters:
      - file: book/papers/clt
      - file: notebooks/clt/perturbation
      - file: notebooks/clt/kernel_flow
      - file: notebooks/clt/least_squares
      - file: notebooks/clt/kernel_flow_bands
      - file: notebooks/clt/kernel_flow_band_proof
      - file: notebooks/clt/boosting_trees
      - file: notebooks/clt/boosting_flow
      - file: notebooks/clt/boosting_large_samples
      - file: notebooks/clt/boosting_fluctuations
      - file: notebooks/clt/boosting_gamma_max
      - file: notebooks/clt/boosting_open_case
      - file: notebooks/clt/boosting_small_alpha
      - file: notebooks/clt/boosting_bands
      - file: notebooks/clt/derivations
  - caption: Physics-informed kernels
    chapters:
      - file: book/papers/piks
      - file: notebooks/piks/closed_forms
      - file: notebooks/piks/error_bound
      - file: notebooks/piks/capacity
      - file: notebooks/piks/learning_rates
      - file: notebooks/piks/saturation
      - file: notebooks/piks/true_rate
      - file: notebooks/piks/experiments
      - file: notebooks/piks/solvers
      - file: notebooks/piks/derivations
  - caption: Conditional embeddings
    chapters:
      - file: book/papers/ckme
      - file: notebooks/ckme/embeddings
      - file: notebooks/ckme/local_averaging
      - file: notebooks/ckme/recursion
      - file: notebooks/ckme/input_spaces
      - file: notebooks/ckme/rates
      - file: notebooks/ckme/derivations
      - file: notebooks/ckme/self_normalised
  - caption: The estimators
    chapters:
      - file: book/estimators/flow
      - file: book/estimators/boosting
      - file: book/estimators/piks
        sections:
          - file: notebooks/apply/piks_equations
      - file: book/estimators/ckme
      - file: book/own-data
        sections:
          - file: notebooks/apply/flow_regression
          - file: notebooks/apply/flow_classification
          - file: notebooks/apply/boosting_effects
          - file: notebooks/apply/piks_gradients
          - file: notebooks/apply/ckme_globe
          - file: notebooks/apply/ckme_curves
      - file: book/benchmarks
  - caption: Reference
    chapters:
      - file: book/rerun
      - file: notebooks/guide/your_theorem
      - file: book/api
      - file: book/provenance
      - file: book/references
