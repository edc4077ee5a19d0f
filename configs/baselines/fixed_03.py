# A fixed threshold of 0.3, trained without the binary term.
_base_ = "../_base_/study_paper.py"

model = dict(locator=dict(head=dict(threshold=0.3)), loss=dict(l1=0))
