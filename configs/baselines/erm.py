# IIM, trained by plain ERM.
_base_ = "../_base_/study_paper.py"
