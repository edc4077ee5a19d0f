Collections:
  - Name: IIM
    License: Apache License 2.0
    Paper:
      Title: Learning Independent Instance Maps for Crowd Localization
    README: configs/iim/README.md
Models:
  - Name: iim_shha
    In Collection: IIM
    Config: configs/iim/iim_shha.py
    Metadata:
      Training Data: ShanghaiTech A
  - Name: iim_r18_shha
    In Collection: IIM
    Config: configs/iim/iim_r18_shha.py
    Metadata:
      Training Data: ShanghaiTech A
  - Name: iim_hrnet_shha
    In Collection: IIM
    Config: configs/iim/iim_hrnet_shha.py
    Metadata:
      Training Data: ShanghaiTech A
