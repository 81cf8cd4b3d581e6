"""The texts in a Claude Code message, and the words by which the client marks its own."""

from typing import Any

RELAYED = "[Workflow harness — user request]"
INTERRUPTED = "[Request interrupted by user"
NOTIFICATION = "<task-notification>"
_COMPUTED_TASK = "[Workflow harness — computed task]"


def texts_in(content: Any) -> list[str]:
    """Of a message or a tool's result."""
    texts = [block.get("text") for block in content] if isinstance(content, list) else [content]
    return [text for text in texts if isinstance(text, str)]


def as_the_script_gave_it(prompt: str) -> str:
    """The client may put a line before a workflow agent's prompt, and indent it."""
    if prompt.startswith(_COMPUTED_TASK):
        return prompt.partition("\n  ")[2].replace("\n  ", "\n")
    return prompt
