"""A whole agent on OpenAI's SDK."""

import json
import subprocess
import sys
from typing import Any

import openai

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
TOOLS: Any = [{"type": "function", "name": "bash", "description": "Runs a command.", "parameters": SCHEMA}]


def run(command: str) -> str:
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True, check=False)
    return f"Exit code: {done.returncode}\n{done.stdout}{done.stderr}"


client = openai.OpenAI()
items: list[Any] = [{"role": "user", "content": sys.argv[1]}]
while True:
    reply = client.responses.create(model="scripted", input=items, tools=TOOLS, store=False)
    items += reply.output
    calls = [item for item in reply.output if item.type == "function_call"]
    if not calls:
        print(reply.output_text)
        break
    for call in calls:
        output = run(json.loads(call.arguments)["command"])
        items.append({"type": "function_call_output", "call_id": call.call_id, "output": output})
