# IIM, trained by plain ERM.
_base_ = "../_base_/study.py"
