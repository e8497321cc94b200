# micromamba create -f environment.yml     (or conda env create; run it in this folder)
name: reprolib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - cupy>=14  # resolves without a GPU too, and reprolib then falls back to NumPy
  - numpy>=2.2
  - scipy>=1.15
  - scikit-learn>=1.7
  - numba>=0.68
  - pip
  - pip:
      - -e .
