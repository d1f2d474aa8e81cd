# What building and testing Mortise needs. ./dev creates it in .env/build.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=15
  - sysroot_linux-64=2.28  # The oldest glibc that the packages run on.
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - libboost-devel=1.91
  - libprotobuf=7.35
  - spdlog=1.17
  - nlohmann_json=3.12
  - libhwy=1.4
  - eigen=5.0
  - xxhash=0.8
  - re2=2025.11
  - utfcpp=4.09
  - indicators=2.3
  - graphviz=14.1
  - onnxruntime-cpp=1.24.2=*cpu  # Headers for the execution provider, of the oldest release that it serves.
  # The Python package, and bundling
  - python=3.11
  - numpy=2.4
  - nanobind=2.12
  - scikit-build-core=1.1
  - patchelf=0.19
  # Tests
  - catch2=3.16
  - pytest=9.1
  - pip
  - pip:
      - onnx==1.24.0
      - ml_dtypes==0.7.0  # ONNX makes its cases with it, and its casts out of range differ between releases.
