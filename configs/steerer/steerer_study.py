# STEERER's row of the study's Table 5.
_base_ = ["../_base_/study_paper.py", "../_base_/models/steerer_r18.py"]

model = _base_.steerer
