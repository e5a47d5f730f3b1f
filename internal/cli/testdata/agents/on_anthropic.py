"""A whole agent on Anthropic's SDK."""

import subprocess
import sys
from typing import Any

import anthropic

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
TOOLS: Any = [{"name": "bash", "description": "Runs a command.", "input_schema": SCHEMA}]


def run(command: str) -> str:
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True, check=False)
    return f"Exit code: {done.returncode}\n{done.stdout}{done.stderr}"


client = anthropic.Anthropic()
messages: list[Any] = [{"role": "user", "content": sys.argv[1]}]
while True:
    with client.messages.stream(model="scripted", max_tokens=2000, messages=messages, tools=TOOLS) as stream:
        reply = stream.get_final_message()
    messages.append({"role": "assistant", "content": reply.content})
    calls = [block for block in reply.content if block.type == "tool_use"]
    if not calls:
        print(*(block.text for block in reply.content if block.type == "text"))
        break
    results = [{"type": "tool_result", "tool_use_id": c.id, "content": run(str(c.input["command"]))} for c in calls]
    messages.append({"role": "user", "content": results})
