from mmdpd.datasets.unlabelled import UnlabelledDataset
from mmdpd.registry import DATASETS


@DATASETS.register_module()
class EmptySceneDataset(UnlabelledDataset):
    """A folder of photos with no people in them, from which a model learns what is not a head."""
