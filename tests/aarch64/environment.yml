# What testing aicore's kernels for AArch64 needs on another processor.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_linux-aarch64=15
  - qemu-execve-aarch64
