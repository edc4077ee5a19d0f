Collections:
  - Name: STEERER
    License: Apache License 2.0
    Paper:
      Title: "STEERER: Resolving Scale Variations for Counting and Localization via Selective Inheritance Learning"
    README: configs/steerer/README.md
Models:
  - Name: steerer_hrnet_shha
    In Collection: STEERER
    Config: configs/steerer/steerer_hrnet_shha.py
    Metadata:
      Training Data: ShanghaiTech A
  - Name: steerer_r18_shha
    In Collection: STEERER
    Config: configs/steerer/steerer_r18_shha.py
    Metadata:
      Training Data: ShanghaiTech A
