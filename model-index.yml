Import:
  - configs/dpd/metafile.yaml
  - configs/iim/metafile.yaml
  - configs/otm/metafile.yaml
  - configs/steerer/metafile.yaml
