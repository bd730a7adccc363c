# From a checkout: conda env create --file environment.yml && conda activate spatialkit
name: spatialkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - .
