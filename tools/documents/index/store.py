"""Files and their passages in one LanceDB table, so that each change is one atomic commit."""

import asyncio
import json
import uuid
import warnings
from collections.abc import Collection, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple, Self

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import FTS, IvfSq
from lancedb.query import MatchQuery, PhraseQuery

from tools.documents.embeddings.embedder import VectorSpace
from tools.documents.embeddings.model import Vectors
from tools.documents.readers import Passage
from tools.documents.search.terms import keywords, spelling

_TABLE = "passages"
_SEARCHED = ("keywords", "spelling")
# A file's row with part 0 holds its IndexEntry as text. Its passages follow.
_SCHEMA = pa.schema(
    [("part", pa.int32())]
    + [(name, pa.string()) for name in ("id", "key", "file", "place", "text", *_SEARCHED)]
)
_SCANNED_ROWS = 5000  # up to here, comparing every vector is as quick as an index
_PARTITIONS = 32  # searched; that is all of them at 100,000 passages, so none is missed
_CACHE_BYTES = 1 << 30


class IndexEntry(NamedTuple):
    """What the index records about one file."""

    key: str
    file: str
    path: str = ""
    root: str = ""
    device: int = 0
    stamp: str = ""  # changes whenever the file may have
    digest: str = ""  # of the content, and of how it was read
    passages: int = 0
    vectors: str | None = None  # the column in which all of its passages are embedded
    problem: str | None = None
    warnings: Sequence[str] = ()


class IndexedFile(NamedTuple):
    """One file's entry, passages and vectors, as they are stored together."""

    entry: IndexEntry
    passages: Sequence[Passage]
    vectors: dict[str, Vectors]  # by text


class IndexMatch(NamedTuple):
    """Enough to rank a passage. Reading is costly, so only the best are read as an IndexRow."""

    id: int  # holds until the row is rewritten, and is not used again
    vector: Vectors | None
    bm25: float


class IndexRow(NamedTuple):
    """A stored passage, with its file, its place and its keywords."""

    file: str
    place: str
    text: str
    keywords: str


class IndexColumn(NamedTuple):
    """The table's column of vectors, and the model that made them."""

    name: str
    space: VectorSpace


class IndexStore:
    """Reads, writes and searches the LanceDB table of one index."""

    def __init__(self, table: Any) -> None:
        self._table = table

    @classmethod
    async def open(cls, folder: Path) -> Self | None:
        database = await _connect(folder)
        try:
            return cls(await database.open_table(_TABLE))
        except ValueError as error:
            if "not found" not in str(error):
                raise
            return None

    @classmethod
    async def for_writing(cls, folder: Path) -> Self:
        index_store = await cls.open(folder)
        if index_store is None:
            database = await _connect(folder)
            index_store = cls(await database.create_table(_TABLE, schema=_SCHEMA, mode="overwrite"))
        for name in set(_SEARCHED) - await index_store._indexed():
            plain = FTS(
                with_position=name == "spelling",
                base_tokenizer="whitespace",
                max_token_length=200,
                lower_case=False,
                stem=False,
                remove_stop_words=False,
                ascii_folding=False,
            )
            await index_store._table.create_index(name, config=plain)
        return index_store

    async def column(self) -> IndexColumn | None:
        """The column that holds the vectors, with the model that made them."""
        for field in await self._table.schema():
            if field.name not in _SCHEMA.names:
                model, probe = json.loads(field.metadata[b"space"])
                return IndexColumn(field.name, VectorSpace(model, np.array(probe, np.float32)))
        return None

    async def start_column(self, space: VectorSpace) -> IndexColumn:
        """Drops all vectors, and makes room for those of another model."""
        if old := await self.column():
            await self._table.drop_columns([old.name])
        name = f"vector_{uuid.uuid4().hex[:12]}"
        metadata = {"space": json.dumps([space.model, space.probe.tolist()])}
        kind = pa.list_(pa.float32(), len(space.probe))
        await self._table.add_columns(pa.field(name, kind, metadata=metadata))
        return IndexColumn(name, space)

    async def entries(self) -> dict[str, IndexEntry]:
        found = await self._table.query().where("part = 0").select(["text"]).to_arrow()
        entries = await asyncio.to_thread(
            lambda: [IndexEntry(**json.loads(text)) for text in found["text"].to_pylist()]
        )
        return {entry.key: entry for entry in entries}

    async def stored(self, entries: Sequence[IndexEntry]) -> dict[str, IndexedFile]:
        files = {entry.key: (entry, list[Passage](), dict[str, Vectors]()) for entry in entries}
        if entries:
            column = await self.column()
            query = self._table.query().where(f"part > 0 AND {_among('key', files)}")
            found = (await _select(query, column, "key", "part", "text", "place")).sort_by("part")
            fields = (found[name].to_pylist() for name in ("key", "text", "place"))
            for key, text, place, vector in zip(*fields, _vectors(found, column), strict=True):
                _, passages, vectors = files[key]
                passages.append(Passage(text, place))
                if vector is not None:
                    vectors[text] = vector
        return {key: IndexedFile(*parts) for key, parts in files.items()}

    async def put(self, files: Sequence[IndexedFile], *, new: bool) -> None:
        rows = await asyncio.to_thread(_as_table, files, await self._table.schema())
        if new:  # a merge reads the whole table
            await self._table.add(rows, on_bad_vectors="null")  # a missing one counts as bad
            return
        merge = self._table.merge_insert("id").when_matched_update_all()
        merge.when_not_matched_insert_all()
        merge.when_not_matched_by_source_delete(_among("key", [each.entry.key for each in files]))
        await merge.execute(rows, on_bad_vectors="null")

    async def remove(self, keys: Collection[str]) -> None:
        if keys:
            await self._table.delete(_among("key", keys))

    async def count(self) -> int:
        return int(await self._table.count_rows("part > 0"))

    async def tidy(self) -> None:
        """Brings the engine's indexes up to date, and deletes old versions. Needs the lock."""
        column = await self.column()
        if column and column.name not in await self._indexed():
            embedded = await self._table.count_rows(f"{column.name} IS NOT NULL")
            if embedded > _SCANNED_ROWS:
                # Each dimension takes one byte. The engine splits the partition as the table grows.
                config = IvfSq(distance_type="l2", num_partitions=1, sample_rate=_SCANNED_ROWS)
                await self._table.create_index(column.name, config=config)
        # A search whose version is deleted here is retried.
        warnings.filterwarnings("ignore", r"optimize\(cleanup_older_than=0\)")
        for _ in range(2):  # the first round creates versions that the second deletes
            if len(await self._table.list_versions()) == 1:
                break
            await self._table.optimize(cleanup_older_than=timedelta(0), delete_unverified=True)

    async def by_keywords(
        self, words: Sequence[str], column: IndexColumn | None, where: str | None, limit: int
    ) -> list[IndexMatch]:
        query = self._table.query().nearest_to_text(MatchQuery(" ".join(words), "keywords"))
        return await _matches(_narrowed(query, where, limit), column, "_score") if words else []

    async def by_spelling(
        self, phrase: str, column: IndexColumn | None, where: str | None, limit: int
    ) -> list[IndexMatch]:
        query = self._table.query().nearest_to_text(PhraseQuery(phrase, "spelling"))
        found = await _matches(query.limit(limit), column, "_score")
        if not (where and found):
            return found
        # Filtering first reads every row's name. Most phrases are rare enough to filter after.
        query = query.postfilter() if len(found) < limit else query
        return await _matches(query.where(where), column, "_score")

    async def by_meaning(
        self, vector: Vectors, column: IndexColumn, where: str | None, limit: int
    ) -> list[IndexMatch]:
        query = self._table.query().nearest_to(vector).column(column.name).nprobes(_PARTITIONS)
        return await _matches(_narrowed(query, where, limit), column, "_distance")

    async def first(
        self, column: IndexColumn | None, where: str | None, limit: int
    ) -> list[IndexMatch]:
        query = self._table.query().where("part > 0")
        return await _matches(_narrowed(query, where, limit), column, "part")

    async def rows(self, ids: list[int]) -> list[IndexRow]:
        if not ids:
            return []
        found = await self._table.take_row_ids(ids).select(list(IndexRow._fields)).to_list()
        if len(found) != len(ids):
            raise RuntimeError("a writer has moved the rows")
        return [IndexRow(**fields) for fields in found]

    async def _indexed(self) -> set[str]:
        return {index.columns[0] for index in await self._table.list_indices()}


async def _connect(folder: Path) -> Any:
    return await lancedb.connect_async(
        folder,
        read_consistency_interval=timedelta(0),  # another process may be the writer
        session=lancedb.Session(_CACHE_BYTES, _CACHE_BYTES // 16),
    )


def _among(column: str, hex_values: Collection[str]) -> str:
    return f"{column} IN ({', '.join(map(repr, hex_values))})"


def _narrowed(query: Any, where: str | None, limit: int) -> Any:
    return (query.where(where) if where else query).limit(limit)


async def _select(query: Any, column: IndexColumn | None, *names: str) -> Any:
    return await query.select([*names, *([column.name] if column else [])]).to_arrow()


def _vectors(found: Any, column: IndexColumn | None) -> list[Vectors | None]:
    if column is None:
        return [None] * len(found)
    return [each.values.to_numpy() if each.is_valid else None for each in found[column.name]]


async def _matches(query: Any, column: IndexColumn | None, score: str) -> list[IndexMatch]:
    found = await _select(query.with_row_id(), column, score)
    bm25 = found[score].to_pylist() if score == "_score" else [0.0] * len(found)
    return list(map(IndexMatch, found["_rowid"].to_pylist(), _vectors(found, column), bm25))


def _as_table(files: Sequence[IndexedFile], schema: Any) -> Any:
    rows: list[tuple[Any, ...]] = []
    for entry, passages, vectors in files:
        key, file = entry.key, entry.file
        rows.append((0, f"{key}:", key, file, "", json.dumps(entry._asdict()), None, None, None))
        name = keywords(file.rpartition(".")[0])
        for part, (text, place) in enumerate(passages, 1):
            words = " ".join([*name, *keywords(place), *keywords(text)])
            # Asking for a file by its name finds its beginning.
            spelled = spelling(f"{file} {text}" if part == 1 else text)
            row = (part, f"{key}:{part:09}", key, file, place, text, words, spelled)
            rows.append((*row, vectors.get(text)))
    columns = zip(schema, zip(*rows, strict=True), strict=False)  # there may be no vector column
    return pa.table([pa.array(values, field.type) for field, values in columns], schema=schema)
