Collections:
  - Name: DPD
    License: Apache License 2.0
    Paper:
      Title: Dynamic Proxy Domain Generalizes the Crowd Localization by Better Binary Segmentation
    README: configs/dpd/README.md
Models:
  - Name: dpd_shha
    In Collection: DPD
    Config: configs/dpd/dpd_shha.py
    Metadata:
      Training Data: ShanghaiTech A
  - Name: dpd_r18_shha
    In Collection: DPD
    Config: configs/dpd/dpd_r18_shha.py
    Metadata:
      Training Data: ShanghaiTech A
  - Name: dpd_shhb
    In Collection: DPD
    Config: configs/dpd/dpd_shhb.py
    Metadata:
      Training Data: ShanghaiTech B
  - Name: dpd_qnrf
    In Collection: DPD
    Config: configs/dpd/dpd_qnrf.py
    Metadata:
      Training Data: UCF-QNRF
  - Name: dpd_jhu
    In Collection: DPD
    Config: configs/dpd/dpd_jhu.py
    Metadata:
      Training Data: JHU-Crowd++
  - Name: dpd_nwpu
    In Collection: DPD
    Config: configs/dpd/dpd_nwpu.py
    Metadata:
      Training Data: NWPU-Crowd
  - Name: dpd_fdst
    In Collection: DPD
    Config: configs/dpd/dpd_fdst.py
    Metadata:
      Training Data: FDST
  - Name: dpd_mall
    In Collection: DPD
    Config: configs/dpd/dpd_mall.py
    Metadata:
      Training Data: Mall
