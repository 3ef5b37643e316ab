"""Writes the sample's two manifests again. Run it with a Python that has dbt-postgres:

uv run --no-project --with "dbt-core==1.11.*" --with dbt-postgres docmind/sample/dbt/regenerate.py
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# These differ from one machine or run to the next.
_PASSING = {"created_at", "generated_at", "invocation_id", "invocation_started_at", "root_path"}
_PASSING |= {"run_started_at", "user_id"}


def _lasting(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in _PASSING}


def main() -> None:
    project = Path(__file__).resolve().parent
    with tempfile.TemporaryDirectory() as scratch:
        command = [str(Path(sys.executable).with_name("dbt")), "parse"]
        options = ["--no-send-anonymous-usage-stats", "--target-path", scratch]
        subprocess.run([*command, *options, "--log-path", scratch], cwd=project, check=True)
        for name in ("manifest.json", "semantic_manifest.json"):
            content = json.loads(Path(scratch, name).read_bytes(), object_hook=_lasting)
            # The macros and their docs are dbt's own code.
            content |= {key: {} for key in ("macros", "docs") if key in content}
            text = json.dumps(content, separators=(",", ":"))
            (project / name).write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
