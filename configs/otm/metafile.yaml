Collections:
  - Name: OT-M
    License: Apache License 2.0
    Paper:
      Title: "Optimal Transport Minimization: Crowd Localization on Density Maps for Semi-Supervised Counting"
    README: configs/otm/README.md
Models:
  - Name: otm_r18_shha
    In Collection: OT-M
    Config: configs/otm/otm_r18_shha.py
    Metadata:
      Training Data: ShanghaiTech A
