# The oldest Python of the stable-ABI wheel. Its module is compiled against these headers, and tested here.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - abi3audit==0.0.26
      - ml_dtypes==0.7.0
      - numpy==2.4.6
