"""What to do next about one model on one of the user's cameras."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmdpd.formats.labels.layout import is_image_name
from mmdpd.runtime.names import DEFAULT
from mmdpd.workflows.analysis.domains import Domain

_WORTH_A_CHANGE = 1  # Points of F1.
_GOOD_F1 = 90
_DRAFTS = 20


def next_steps(run: dict[str, Any], domain: Domain, model: str) -> list[dict[str, str]]:
    """Each step's reason and command, the cheapest first."""
    if domain.path is None:  # A public set is for scoring, and nothing is fitted to it.
        return []
    steps = []
    # So that the steps for one camera and model don't refuse to replace another's results.
    name = "-".join([domain.path.absolute().stem, *[Path(model).stem] * (model != DEFAULT)])
    advice = _with_labels(run, name) if "scores" in run else _without_labels(domain, name)
    for reason, verb, *options in advice:
        if verb == "finetune":
            options += _as_flags(domain.label_options)
        if model != DEFAULT:
            options += ["--model", model]
        command = shlex.join(["mmdpd", verb, str(domain.path), *options])
        steps.append(dict(reason=reason, command=command))
    return steps


def _with_labels(run: dict[str, Any], name: str) -> Iterator[tuple[str, ...]]:
    scores = run["scores"]
    best = max(run["precision_recall"], key=_f1, default=None)
    if best and _f1(best) >= scores["f1"] + _WORTH_A_CHANGE:
        reason = (
            f"Keep the heads that score at least {best['score']:g}. On these images that raises "
            f"F1 from {scores['f1']:.1f} to {_f1(best):.1f}; on others the gain may be less."
        )
        yield reason, "predict", "--min-score", f"{best['score']:g}"
    if scores["tp"] + scores["fn"] and scores["f1"] < _GOOD_F1:
        reason = "Fine-tune on these labels, and score the result on other images."
        yield reason, "finetune", "--out", f"tuned-{name}.safetensors"


def _without_labels(domain: Domain, name: str) -> Iterator[tuple[str, ...]]:
    drafts = shlex.quote(f"drafts-{name}/labelme")
    if any(is_image_name(path.name) for path in domain.paths):
        again, options = f"again with --labels {drafts}", []
    else:  # A video's drafts come with their frames.
        again, options = f"{drafts} with", ["--stride", str(max(1, domain.available // _DRAFTS))]
    reason = (
        f"To learn what fails, correct some {_DRAFTS} of these drafts in LabelMe and delete the "
        f"other JSON files. Then analyze {again} --unlabelled skip."
    )
    yield reason, "predict", "--labelme", *options, "--out", f"drafts-{name}"
    reason = "If this is one fixed camera, adapt the model to it. That needs no labels."
    yield reason, "adapt", "--out", f"adapted-{name}.safetensors"


def _as_flags(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if value:
            yield from [
                f"--{name}".replace("_", "-"),
                *([value] if isinstance(value, str) else value),
            ]


def _f1(point: dict[str, float]) -> float:
    precision, recall = point["precision"], point["recall"]
    return 2 * precision * recall / (precision + recall) if recall else 0
