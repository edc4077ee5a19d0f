"""Everything is in pyproject.toml, but for putting the configs into the wheel."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithConfigs(build_py):
    def run(self) -> None:
        super().run()
        self.copy_tree("configs", str(Path(self.build_lib, "mmdpd", ".mim", "configs")))


setup(cmdclass={"build_py": BuildWithConfigs})
