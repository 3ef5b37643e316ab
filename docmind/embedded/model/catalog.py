"""The models that the demo can run, best first, and how each is told about tools."""

from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class DemoModel:
    """A model that the demo can download, with what Ollama needs to import and run it."""

    name: str
    title: str
    repository: str
    files: tuple[str, ...]  # the weights file comes first
    download_gigabytes: float
    disk_gigabytes: float  # the most that the import needs at once
    quantize: str | None
    template_file: str
    context_tokens: int
    trust: str
    stop: tuple[str, ...] = ()  # extra stop sequences

    @property
    def template(self) -> str:
        """The chat template, in Go's syntax. Ollama also reads from it how a tool call begins."""
        return (files(__package__) / "templates" / self.template_file).read_text("utf-8")


QWEN = DemoModel(
    name="docmind-qwen3-4b",
    title="Qwen3 4B Instruct",
    repository="unsloth/Qwen3-4B-Instruct-2507-GGUF",
    files=("Qwen3-4B-Instruct-2507-Q4_K_M.gguf",),
    download_gigabytes=2.5,
    disk_gigabytes=5.5,
    quantize=None,
    template_file="qwen3.gotmpl",
    context_tokens=6000,
    trust="It is small: expect mistakes on harder questions, and read the SQL under each answer.",
)
SMOLLM = DemoModel(
    name="docmind-smollm2-1.7b",
    title="SmolLM2 1.7B Instruct",
    repository="HuggingFaceTB/SmolLM2-1.7B-Instruct",
    files=(
        "model.safetensors",
        "config.json",
        "generation_config.json",
        "special_tokens_map.json",
        "tokenizer.json",
        "tokenizer_config.json",
    ),
    download_gigabytes=3.4,
    disk_gigabytes=14,
    quantize="q8_0",
    template_file="smollm2.gotmpl",
    # Well under the window, because its tokenizer spends several tokens on a Chinese character.
    context_tokens=4000,
    trust=(
        "It is weak: it manages simple questions about one table and gets most others wrong. "
        "Tables are real rows, but check their SQL, and trust no figure that is not in one."
    ),
    stop=("```\n",),  # after a query it would go on to make up the result
)
MODELS = (QWEN, SMOLLM)
