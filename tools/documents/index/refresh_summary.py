"""The summary that is reported after an index is refreshed."""

from dataclasses import dataclass, field


@dataclass
class RefreshSummary:
    """The counts and warnings of one refresh, for the operator."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    others: int = 0  # files of kinds that are not documents
    passages: int = 0  # in the whole index
    unreadable: dict[str, str] = field(default_factory=dict)  # the cause and the fix, by file
    warnings: list[str] = field(default_factory=list)
    keywords_only: str | None = None  # why passages were not embedded
    settled: bool = True  # false if trying again may get further, with no file changed

    def lines(self) -> list[str]:
        lines = [f"Not indexed: {file}. {problem}" for file, problem in self.unreadable.items()]
        lines += self.warnings
        if self.keywords_only:
            lines.append(f"Without embeddings, search uses keywords only. {self.keywords_only}")
        counts = (
            f"Files: {self.added:,} added, {self.changed:,} changed, {self.unchanged:,} unchanged, "
            f"{self.removed:,} removed, {len(self.unreadable):,} unreadable"
        )
        others = f", {self.others:,} of other kinds skipped" if self.others else ""
        return [*lines, f"{counts}{others}. Passages in the index: {self.passages:,}."]
