# micromamba create -f environment.yml     (or conda env create; run it in this folder)
name: reprolib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy>=2.2
  - scipy>=1.15
  - scikit-learn>=1.7
  - numba>=0.68
  - pip
  - pip:
      - -e .
      # There is no CuPy for a Mac. Without a GPU, reprolib computes with NumPy.
      - cupy-cuda12x[ctk]>=14; sys_platform == "linux"
