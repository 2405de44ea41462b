"""Lay out the wheel as one package, `pgp`. A top-level `yolov5` would clash with PyPI's package of that name."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class OnePackage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        package = Path(self._scratch.name, "pgp")
        for folder in ("pgp", "yolov5", "data", "weights"):
            inside = package if folder == "pgp" else package / folder
            shutil.copytree(Path(self.root, folder), inside, ignore=shutil.ignore_patterns("__pycache__"))
        for module in package.rglob("*.py"):
            module.write_bytes(re.sub(rb"(?m)^( *from )(?=yolov5\b)", rb"\1pgp.", module.read_bytes()))
        build_data["force_include"][str(package)] = "pgp"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
