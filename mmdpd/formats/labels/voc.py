"""Pascal VOC XML, as LabelImg and others write it: a file an image."""

from xml.etree.ElementTree import Element

from mmdpd.formats.labels.annotation import Annotation, Shape
from mmdpd.formats.labels.source import Source


def recognise(source: Source) -> bool:
    return source.xml.tag == "annotation"


def read(source: Source) -> list[Annotation]:
    root = source.xml
    annotation = Annotation(source.path, root.findtext("filename"))
    annotation.state_size(root.findtext("size/width"), root.findtext("size/height"))
    for item in root.findall("object"):
        is_rotated = item.find("robndbox") is not None  # As roLabelImg writes it.
        with source.entry(item.line, "<robndbox>" if is_rotated else "<bndbox>"):
            if is_rotated:
                shape = Shape.centred(*_values(item, "robndbox", "cx", "cy", "w", "h"))
            else:
                shape = Shape.from_corners(*_values(item, "bndbox", "xmin", "ymin", "xmax", "ymax"))
            annotation.add(shape, item.findtext("name"), item.line)
    return [annotation]


def _values(item: Element, box: str, *tags: str) -> list[str | None]:
    return [item.findtext(f"{box}/{tag}") for tag in tags]
