"""Everything is in pyproject.toml, but for putting the configs and tools into the wheel."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithConfigs(build_py):
    def run(self) -> None:
        super().run()
        # Where OpenMMLab's packages have them. In a checkout, mmdpd/.mim holds links.
        mim = Path(self.build_lib, "mmdpd", ".mim")
        for folder in ("configs", "tools"):
            self.copy_tree(folder, str(mim / folder))
        shutil.copy("model-index.yml", mim)


setup(cmdclass={"build_py": BuildWithConfigs})
