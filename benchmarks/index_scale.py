"""Indexing and search at 100,000 passages, against a tenth: python -m benchmarks.index_scale

The text and the vectors are generated; the readers and the index are the real ones. Each size
has a process of its own.
"""

import argparse
import asyncio
import json
import resource
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np

from config.settings import Settings
from tools.documents.embeddings import embedder
from tools.documents.library import Library

TARGET_MS = 100
PER_FILE = 100
QUERIES = 120
VOCABULARY = 50_000


class Generated:
    name, batch, lanes, retry_seconds = "generated", 40, 1, 0

    async def load(self, report):
        pass

    async def embed(self, texts, *, urgent):
        seeds = (zlib.crc32(text.encode()) for text in texts)
        return np.stack([np.random.default_rng(n).standard_normal(384, np.float32) for n in seeds])

    async def close(self):
        pass


class Prose:
    """Words as frequent as in real text, by Zipf's law."""

    def __init__(self):
        self.random = random = np.random.default_rng(1)
        letters = random.integers(ord("a"), ord("z") + 1, (VOCABULARY, 9))
        self.english = ["".join(map(chr, word[: 3 + n % 6])) for n, word in enumerate(letters)]
        han = 0x4E00 + random.zipf(1.1, (VOCABULARY, 2)) % 3000
        self.chinese = ["".join(map(chr, word)) for word in han]
        weights = 1 / np.arange(1, VOCABULARY + 1)
        self.shares = np.cumsum(weights / weights.sum())[:-1]

    def words(self, count, chinese):
        picks = np.searchsorted(self.shares, self.random.random(count)).tolist()
        words = self.chinese if chinese else self.english
        return ("" if chinese else " ").join(words[pick] for pick in picks)


def code(number):
    return f"INV-{2000 + number // 10_000}-{number % 10_000:04}"


def write_files(folder, size, prose):
    folder.mkdir(parents=True)
    for file in range(size // PER_FILE):
        numbers = range(file * PER_FILE, (file + 1) * PER_FILE)
        paragraphs = (f"{prose.words(110, chinese=file % 4 == 0)} {code(n)}." for n in numbers)
        (folder / f"{file}.txt").write_text("\n\n".join(paragraphs), "utf-8")


async def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = await work
    return result, time.perf_counter() - wall, time.process_time() - cpu


async def search(library, prose, size, globs):
    times, found = [], []
    for number in range(QUERIES):
        wanted = code(int(prose.random.integers(size))) if number % 3 == 0 else ""
        query = f"{prose.words(8, chinese=number % 4 == 0)} {wanted}"
        hits, *spent = await timed(library.search(query, globs=globs))
        times.append(spent)
        found += [wanted in hits[0].text] if wanted else []
    median, slow = np.percentile(times, [50, 95], axis=0) * 1000
    codes = "" if globs else f"; {sum(found)} of {len(found)} codes came first"
    return (
        f"  Search{' under a profile' if globs else ''}: median {median[0]:.0f} ms "
        f"({median[1]:.0f} of CPU), 95th percentile {slow[0]:.0f} ms ({slow[1]:.0f} of CPU){codes}."
    ), slow[0]


async def measure(size, work):
    embedder.LocalModel = Generated
    prose, folder, quiet = Prose(), work / "files", lambda line: None
    if not folder.exists():
        write_files(folder, size, prose)
    library = Library(Settings(docmind_home=work))
    await library.attach("warm-up", "a.txt", b"Imports are not part of the measurement.", 1)
    summary, wall, cpu = await timed(library.refresh(folder, quiet))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(
        f"{summary.passages:,} passages: indexed in {wall:.0f} s ({cpu:.1f} s of CPU), "
        f"peak {peak:.0f} MB.",
        file=sys.stderr,
    )
    _, _, again = await timed(library.refresh(folder, quiet))
    with (folder / "1.txt").open("a") as file:
        file.write("\n\nOne more line.")
    _, _, changed = await timed(library.refresh(folder, quiet))

    _, _, first = await timed(library.search("the first search loads the index"))
    searches = [await search(library, prose, size, globs) for globs in (None, ["*1*.txt"])]
    await library.close()
    disk = sum(path.stat().st_size for path in (work / "index").rglob("*")) / 1e6
    print(
        f"  {disk:.0f} MB on disk. CPU with nothing changed {again:.2f} s, with one "
        f"file changed {changed:.1f} s, for the first search {first:.2f} s.",
        *(line for line, _ in searches),
        sep="\n",
        file=sys.stderr,
    )
    print(json.dumps({"cpu": cpu, "peak": peak, "search": max(slow for _, slow in searches)}))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--in", dest="work", type=Path, help="Measure one size; keep it here.")
    arguments = parser.parse_args()
    if arguments.work:
        return asyncio.run(measure(arguments.size, arguments.work))
    results = []
    for size in (arguments.size // 10, arguments.size):
        with tempfile.TemporaryDirectory() as work:
            command = [sys.executable, "-m", __spec__.name, "--size", str(size), "--in", work]
            results.append(json.loads(subprocess.check_output(command)))
    small, large = results
    growth = {name: large[name] / small[name] for name in ("cpu", "peak")}
    print(
        f"Ten times the input: {growth['cpu']:.1f} times the CPU, {growth['peak']:.1f} the memory."
    )
    return 0 if large["search"] < TARGET_MS and max(growth.values()) <= 10 else 1


if __name__ == "__main__":
    sys.exit(main())
