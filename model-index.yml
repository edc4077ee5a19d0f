Import:
  - configs/dpd/metafile.yaml
