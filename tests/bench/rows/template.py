"""Rendering a chat template, parsing included, against Jinja2 compiling and rendering it in process."""

import json
import random
from collections.abc import Callable
from pathlib import Path

from support.command import ROOT

from bench.row import Row, python_peer

TEMPLATE = ROOT / "corpus/ordinary/chat_template.jinja"
WORDS = ["tide", "gauge", "harbour", "north", "metres", "today", "Tromsø", "rising", "the", "at", "is", "of"]
JINJA2_SETUP = f"""
import json
sys.path.insert(0, {str(ROOT / "tests")!r})
from support.jinja_reference import environment
chat = environment("chat")
chat.from_string("{{% for x in [1] %}}{{{{ x | tojson }}}}{{% endfor %}}").render()
"""
JINJA2_WORK = f"chat.from_string(open({str(TEMPLATE)!r}).read()).render(json.load(open(path)))"


def conversation(exchanges: int) -> dict[str, object]:
    rng = random.Random(1)

    def text(words: int) -> str:
        return " ".join(rng.choices(WORDS, k=words))

    def tool(number: int) -> object:
        fields = {
            f"field_{n}": {"type": rng.choice(["string", "number"]), "description": text(8)} for n in range(4)
        }
        parameters = {"type": "object", "properties": fields, "required": ["field_0"]}
        return {"function": {"name": f"tool_{number}", "description": text(20), "parameters": parameters}}

    messages: list[object] = [{"role": "system", "content": text(60)}]
    for _ in range(exchanges):
        call = {"function": {"name": "tool_0", "arguments": {"field_0": text(3), "field_1": rng.random()}}}
        messages += [
            {"role": "user", "content": [{"type": "text", "text": text(40)}, {"type": "image"}]},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "content": text(30)},
            {"role": "assistant", "content": f"<think>{text(50)}</think> {text(80)}"},
        ]
    tools = [tool(number) for number in range(5)]
    return {
        "messages": messages,
        "tools": tools,
        "add_generation_prompt": True,
        "bos_token": "<s>",
        "eos_token": "</s>",
    }


def maker(exchanges: int) -> Callable[[Path, float], Path]:
    def make(folder: Path, scale: float) -> Path:
        path = folder / "context.json"
        path.write_text(json.dumps(conversation(round(exchanges * scale))))
        return path

    return make


def rows() -> list[Row]:
    return [
        Row(
            name,
            f"Render a chat template over {4 * exchanges:,} messages",
            maker(exchanges),
            lambda context: ["render", TEMPLATE, "--context", context],
            [python_peer("Jinja2, in process", JINJA2_SETUP, JINJA2_WORK, goal=1)],
        )
        for name, exchanges in (("render-chat", 10), ("render-long-chat", 2500))
    ]
