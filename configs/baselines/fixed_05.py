# A fixed threshold of 0.5, trained without the binary term.
_base_ = "../_base_/study_paper.py"

model = dict(locator=dict(head=dict(threshold=0.5)), loss=dict(l1=0))
