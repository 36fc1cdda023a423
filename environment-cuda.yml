# environment.yml with PyTorch's own wheel, which on Linux carries the CUDA libraries. Creating it
# needs no GPU, so it can be done on a login node.
name: lengen-cuda
channels:
  - conda-forge
dependencies:
  - python=3.11
  - jupyter-book=1.0.4.post1
  - ipykernel
  - jupyterlab
  - make
  - matplotlib-base
  - numba
  - pandas
  - papermill
  - pip
  - scipy
  - pip:
      - torch>=2.6
      - -e .[book]
