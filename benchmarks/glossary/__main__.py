"""Whether the right one of 500 glossary terms reaches the prompt: python -m benchmarks.glossary

The model is scripted, and only its requests are read. Pass -v to list the misses.
"""

import asyncio
import json
import statistics
import sys

from benchmarks.glossary.terms import asked, glossary
from benchmarks.rig import machine, rig, stopwatch
from tests.support.service import asking, configured

TARGET = 0.95


async def main() -> None:
    terms = glossary()
    lines = (f"{json.dumps(term)} = {json.dumps(means)}" for term, means in terms.items())
    text = "\n".join(["[glossary]", *lines])
    print(f"{len(terms)} terms; the target is {TARGET:.0%}; {machine()}")
    async with rig() as bench:
        home = {"DOCMIND_HOME": f"{bench.env['DOCMIND_HOME']}/home"}
        for embeddings in ("on", "off"):
            env = configured(bench.env | home | {"DOCMIND_EMBEDDINGS": embeddings}, text)
            async with asking(env) as ask:
                first = stopwatch()
                await ask("Hello", f"first {embeddings}")
                print(f"Embeddings {embeddings}: the first question took {first():.1f} s")
                for language in ("english", "chinese"):
                    await measure(ask, bench.model, language, embeddings)


async def measure(ask, model, language, embeddings):
    misses, seconds, sizes = [], [], []
    for number, each in enumerate(asked()):
        answer = await ask(getattr(each, language), f"{embeddings} {language} {number}")
        messages = model.requests[-1]["messages"]
        seconds.append(answer.steps[0].seconds)
        sizes.append(len(messages[-1]["content"]))
        if not any(f"{each.term}: {each.means}" in message["content"] for message in messages):
            misses.append(f"    {each.term}: {getattr(each, language)}")
    print(
        f"  {language}: {len(seconds) - len(misses)} of {len(seconds)}; median "
        f"{statistics.median(seconds) * 1000:.0f} ms and {statistics.median(sizes):,.0f} characters"
    )
    if "-v" in sys.argv:
        print("\n".join(misses))


asyncio.run(main())
