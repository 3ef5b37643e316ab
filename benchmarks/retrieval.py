"""Recall of document search, and the speed of embedding, through the real readers and index.

    python -m benchmarks.retrieval DATA

DATA holds passages.jsonl and questions.jsonl from XQuAD, in English and Chinese. The embedding
settings come from the environment, so DOCMIND_EMBEDDINGS=off measures keywords alone.
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

from config.load import load_settings
from tools.documents.embeddings.embedder import Embedder
from tools.documents.library import Library

LANGUAGES = ("en", "zh")
TARGETS = {True: 0.98, False: 0.93}  # within a language, and across
TARGET_SPEED = 25


def report(line):
    if not line.startswith("["):
        print(line, file=sys.stderr)


def blind(number):
    """A name that no question can match, since a file's name is searched too."""
    return "qx" + "".join("bcdfghjklm"[int(digit)] for digit in str(number))


async def recall(settings, passages, questions, language, work):
    articles = {each["article"]: blind(n) for n, each in enumerate(passages)}
    files = {}
    for number, passage in enumerate(each for each in passages if each["lang"] == language):
        file = files[passage["parallel_id"]] = f"{articles[passage['article']]}/{blind(number)}.txt"
        (work / "files" / file).parent.mkdir(parents=True, exist_ok=True)
        (work / "files" / file).write_text(passage["text"], "utf-8")
    parallel = {each["id"]: each["parallel_id"] for each in passages}
    library = Library(settings.model_copy(update={"docmind_index_dir": work / "index"}), report)
    for line in (await library.refresh(work / "files", report)).lines():
        report(line)
    met = True
    for asked in LANGUAGES:
        ranks, kept, silent = [], [], []
        for number, question in enumerate(each for each in questions if each["lang"] == asked):
            wanted = files[parallel[question["passage_id"]]]
            hits = await library.search(question["question"], limit=5)
            ranks.append(next((n for n, hit in enumerate(hits, 1) if hit.file == wanted), 0))
            kept.append(any(hit.file == wanted and hit.relevant for hit in hits))
            if number % 6 == 0:  # again without its article, where nothing is relevant
                others = [f"{name}/*" for name in articles.values() if name != wanted.split("/")[0]]
                hits = await library.search(question["question"], limit=5, globs=others)
                silent.append(not any(hit.relevant for hit in hits))
        found, target = mean(map(bool, ranks)), TARGETS[asked == language]
        met &= found >= target
        print(
            f"{asked} questions, {language} passages: recall@5 {found:.3f} (target {target}), "
            f"MRR {mean(rank and 1 / rank for rank in ranks):.3f}, "
            f"over the relevance floor {mean(kept):.3f}, "
            f"nothing relevant without its article {mean(silent):.2f}",
            flush=True,
        )
    await library.close()
    return met


async def speed(settings, passages, questions):
    embedder = Embedder(settings)
    await embedder.space(report)
    texts = [each["text"] for each in passages]
    wall, cpu = time.perf_counter(), time.process_time()
    await embedder.passages(texts)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    asked, began = questions[::10], time.process_time()
    for each in asked:
        await embedder.query(each["question"])
    query = (time.process_time() - began) / len(asked)
    await embedder.close()
    print(
        f"Embedded {len(texts)} passages in {wall:.1f} s ({cpu:.1f} s of CPU): "
        f"{len(texts) / wall:.1f} a second (target {TARGET_SPEED}), "
        f"{len(texts) / cpu:.1f} a second of CPU. A query takes {query * 1000:.0f} ms of CPU."
    )
    return len(texts) / wall >= TARGET_SPEED


async def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("recall", "speed"))
    arguments = parser.parse_args()
    passages, questions = (
        [json.loads(line) for line in (arguments.data / name).read_bytes().splitlines()]
        for name in ("passages.jsonl", "questions.jsonl")
    )
    settings, met = load_settings(), True
    for language in LANGUAGES if arguments.only != "speed" else ():
        with tempfile.TemporaryDirectory() as work:
            met &= await recall(settings, passages, questions, language, Path(work))
    if arguments.only != "recall" and settings.docmind_embeddings:
        met &= await speed(settings, passages, questions)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
