# conda env create -f environment.yml && conda activate lengen && make reproduce
name: lengen
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch-cpu=2.13.0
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
      - -e .[book]
