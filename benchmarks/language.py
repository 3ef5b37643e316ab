"""How often a question's language is told correctly.

    python -m benchmarks.language [DATA]

DATA holds sql/ and retrieval/, with the public questions. Each question is asked as a thread's
first, except that a public follow-up is asked in its own thread.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from config.messages import Language, languages
from graph.language import language_of

Case = tuple[str, str, Language | None, str]  # its set, text, thread's language, right answer


def own_cases() -> Iterator[Case]:
    heading = ""
    for line in Path(__file__).with_name("language_questions.txt").read_text().splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif heading == "none":
            yield from ((heading, line, each, each) for each in languages())
        elif heading:
            language = heading.split()[0]
            yield heading, line, None, "en" if language == "other" else language


def public_cases(data: Path) -> Iterator[Case]:
    for name in ("questions", "followups_en", "followups_zh"):
        language: Language = "zh" if name.endswith("zh") else "en"
        for line in (data / "sql" / f"{name}.jsonl").read_text().splitlines():
            for number, turn in enumerate(json.loads(line)["turns"]):
                yield name, turn["question"], language if number else None, language
    for line in (data / "retrieval" / "questions.jsonl").read_text().splitlines():
        asked = json.loads(line)
        yield f"retrieval_{asked['lang']}", asked["question"], None, asked["lang"]


def main() -> None:
    cases = [*own_cases(), *(public_cases(Path(sys.argv[1])) if sys.argv[1:] else ())]
    right: Counter[str] = Counter()
    for name, text, thread, language in cases:
        found = language_of(text, thread)
        right[name] += found == language
        if found != language:
            print(f"{found} instead of {language}: {text}")
    for name, count in Counter(name for name, *_ in cases).items():
        print(f"{name}: {right[name]} of {count}")


if __name__ == "__main__":
    main()
