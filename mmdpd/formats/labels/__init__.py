"""Head labels from the usual tools and datasets, and predictions written for those tools."""

from mmdpd.formats.labels.coco import coco_document
from mmdpd.formats.labels.folder import LabelledImage, read_folder
from mmdpd.formats.labels.labelme import labelme_document
from mmdpd.formats.labels.readers import FORMATS, read_labels, read_mall

__all__ = [
    "FORMATS",
    "LabelledImage",
    "coco_document",
    "labelme_document",
    "read_folder",
    "read_labels",
    "read_mall",
]
