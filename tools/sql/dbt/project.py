"""A source's two manifests, which are read again when they change."""

import asyncio
from pathlib import Path

from config.reloading import Reloading
from tools.sql.dbt.manifest import Manifest, read_manifest
from tools.sql.dbt.metrics.semantic_manifest import SemanticManifest, read_semantic_manifest


class DbtProject:
    """The two manifests, shared by all profiles. Each keeps its last good state if it breaks."""

    def __init__(self, path: Path) -> None:
        self.path = path / "manifest.json" if path.is_dir() else path
        self.semantic_path = self.path.with_name("semantic_manifest.json")
        self.manifest = Reloading([self.path], lambda: read_manifest(self.path), Manifest())
        self.semantic = Reloading(
            [self.semantic_path], self._read_semantic, SemanticManifest(semantic_models=[])
        )

    async def current(self) -> tuple[Manifest, SemanticManifest]:
        return await self.manifest.current(), await self.semantic.current()

    async def watch(self) -> None:
        """Runs until cancelled."""
        await asyncio.gather(self.manifest.watch(), self.semantic.watch())

    def _read_semantic(self) -> SemanticManifest:
        # A file that was there and is gone, as after `dbt clean`, counts as broken.
        if self.semantic_path.exists() or self.semantic.value.metrics:
            return read_semantic_manifest(self.semantic_path)
        return self.semantic.value
