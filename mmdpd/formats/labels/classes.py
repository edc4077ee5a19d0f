"""Which of a folder's classes are heads."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from mmdpd.formats.labels.annotation import UNNAMED, Annotation
from mmdpd.formats.text import Problem, Severity, decode, fold, read_bytes

EVERY_CLASS = "*"
_NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt")


def read_class_list(folder: Path) -> list[str]:
    """The names of the classes that a folder's labels give by number, if it lists them."""
    path = next((folder / name for name in _NAME_LISTS if (folder / name).is_file()), None)
    names = decode(path, read_bytes(path)).splitlines() if path else []
    return [] if all("," in name for name in names) else names  # labels.txt may be a table.


def choose_classes(
    annotations: Collection[Annotation], wanted: Sequence[str] | None
) -> tuple[set[str], list[Problem]]:
    """The classes that count as heads, and a problem for each that is in doubt or left out."""
    counts: Counter[str] = Counter()
    first: dict[str, Annotation] = {}
    for annotation in annotations:
        counts.update(annotation.classes)
        first.update(dict.fromkeys(set(annotation.classes) - first.keys(), annotation))
    names = {fold(str(name)) for name in wanted or []}
    if EVERY_CLASS in names or not counts or (not names and len(counts) == 1):
        return set(counts), []
    if counts.keys() == {UNNAMED}:
        message = (
            "--classes can't take effect: no class column or class name was found. Leave it out "
            "if every label is a head, or call the column `class`."
        )
        return set(counts), [first[UNNAMED].problem("classes", message)]

    def problem(name: str, kind: str, message: str, severity: Severity) -> Problem:
        line = first[name].lines[first[name].classes.index(name)]
        return first[name].problem(kind, message, severity, line)

    commonest, *rarer = ranked = [name for name, _ in counts.most_common()]
    listed = ", ".join(f"{name!r} ({counts[name]:,})" for name in ranked[:10])
    if not names:
        remedy = (
            f"The classes are {listed}. Name those that are heads, as in --classes {commonest!r}, "
            f"or take them all with --classes '{EVERY_CLASS}' (in a config: classes=[...])."
        )
        problems = [
            problem(name, "classes", f"is {name!r} a head too? {remedy}", "error") for name in rarer
        ]
        return set(counts), problems
    problems = [
        problem(name, "other-class", f"{counts[name]:,} of class {name!r} left out.", "warning")
        for name in ranked
        if name not in names
    ]
    if unknown := sorted(names - counts.keys()):
        message = f"no label has the class {unknown[0]!r}. Choose --classes among {listed}."
        # Beside a class that is left out, it may be that one misspelt.
        severity: Severity = "error" if counts.keys() - names else "warning"
        problems.append(problem(commonest, "classes", message, severity))
    return names, problems
