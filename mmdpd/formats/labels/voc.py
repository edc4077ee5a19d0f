"""Pascal VOC XML, as LabelImg and others write it: a file an image."""

from mmdpd.formats.labels.annotation import Annotation, Shape
from mmdpd.formats.labels.source import Source


def recognise(source: Source) -> bool:
    return source.xml.tag == "annotation"


def read(source: Source) -> list[Annotation]:
    root = source.xml
    annotation = Annotation(source.path, root.findtext("filename"))
    annotation.state_size(root.findtext("size/width"), root.findtext("size/height"))
    for item in root.findall("object"):
        with source.entry(item.line, "<bndbox>"):
            corners = (item.findtext(f"bndbox/{tag}") for tag in ("xmin", "ymin", "xmax", "ymax"))
            annotation.add(Shape.from_corners(*corners), item.findtext("name"), item.line)
    return [annotation]
