# The published applications that `./dev bench-apps` runs. PyTorch comes from conda-forge, since PyPI's brings 5 GB of CUDA.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch=2.13.0=cpu_*
  - libgl  # For OpenCV.
  - libglib
  - pip
  - pip:
      - fastembed==0.10.0
      - magika==1.0.3
      - ml_dtypes==0.7.0
      - onnxruntime==1.32.0
      - optimum-onnx==0.1.0
      - piper-tts==1.8.0
      - rapidocr-onnxruntime==1.4.4
      - silero-vad==6.3
