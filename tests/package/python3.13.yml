# A later Python than the stable-ABI wheel was compiled for.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - ml_dtypes==0.7.0
      - numpy==2.4.6
