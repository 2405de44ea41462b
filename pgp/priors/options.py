"""The flags of `pgpnet graphs`."""

from dataclasses import dataclass

from pgp.flags import REQUIRED, FolderOptions, flag


@dataclass(frozen=True, kw_only=True)
class GraphsOptions(FolderOptions):
    """Draw a data set's prior graphs, and export them as GraphML."""

    data: str = flag(REQUIRED, "the data YAML, such as vaipe.yaml, or a data set's folder")
    project: str = flag("runs/graphs", "the folder of run folders")
