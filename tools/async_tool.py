"""The base class of the built-in tools."""

from typing import Any, NoReturn

from langchain_core.tools import BaseTool


class AsyncTool(BaseTool):
    """The base class of a tool that can only be called asynchronously."""

    def _run(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"{self.name} is async only; use ainvoke")
