Import:
  - configs/dpd/metafile.yaml
  - configs/iim/metafile.yaml
