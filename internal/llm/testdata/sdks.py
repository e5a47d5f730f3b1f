"""Checks one wire against its provider's SDK. sdk_test.go runs it.

Usage: sdks.py API URL <BODIES

The SDK's request type must take each of retake's bodies. Then the SDK asks the
scripted server, whole and streamed, validates the replies, and sends one back.
"""

import json
import sys
from collections.abc import Iterable
from typing import Any

from pydantic import TypeAdapter

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
TASK = {"role": "user", "content": "go"}
REPLY = ("Looking.", ["pwd", "ls"])


def plain(value: Any) -> Any:
    """Unrolls the lists that pydantic validates only as they are read."""
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [plain(inner) for inner in value]
    return value


def check_requests(params: Any) -> None:
    adapter: TypeAdapter[Any] = TypeAdapter(params)
    bodies = [json.loads(line) for line in sys.stdin]
    assert bodies
    for body in bodies:
        taken = plain(adapter.validate_python(body))
        # A field that the type does not know is dropped.
        assert taken == body, f"sent {body}\ntaken {taken}"


def command(arguments: str) -> Any:
    return json.loads(arguments)["command"]


def chat(url: str) -> None:
    import openai
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

    check_requests(CompletionCreateParamsStreaming)
    api: Any = openai.OpenAI(
        base_url=url, api_key="none", _strict_response_validation=True
    ).chat.completions
    request = {
        "model": "m",
        "tools": [{"type": "function", "function": {"name": "shell", "parameters": SCHEMA}}],
    }
    with api.stream(messages=[TASK], **request) as stream:
        streamed = stream.get_final_completion()
    for reply in api.create(messages=[TASK], **request), streamed:
        message = reply.choices[0].message
        assert (
            message.content,
            [command(call.function.arguments) for call in message.tool_calls],
        ) == REPLY
        results = [
            {"role": "tool", "tool_call_id": call.id, "content": "ok"}
            for call in message.tool_calls
        ]
        assert api.create(messages=[TASK, message, *results], **request).usage.prompt_tokens > 0


def responses(url: str) -> None:
    import openai
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

    check_requests(ResponseCreateParamsStreaming)
    api: Any = openai.OpenAI(
        base_url=url, api_key="none", _strict_response_validation=True
    ).responses
    request = {
        "model": "m",
        "tools": [{"type": "function", "name": "shell", "parameters": SCHEMA, "strict": False}],
    }
    with api.stream(input="go", **request) as stream:
        streamed = stream.get_final_response()
    for reply in api.create(input="go", **request), streamed:
        thought, _, *calls = reply.output
        assert thought.summary[0].text == "A plan."
        assert (reply.output_text, [command(call.arguments) for call in calls]) == REPLY
        results = [
            {"type": "function_call_output", "call_id": call.call_id, "output": "ok"}
            for call in calls
        ]
        assert api.create(input=[TASK, *reply.output, *results], **request).usage.input_tokens > 0


def messages(url: str) -> None:
    import anthropic
    from anthropic.types.message_create_params import MessageCreateParamsStreaming

    check_requests(MessageCreateParamsStreaming)
    base = url.removesuffix("/v1")
    api: Any = anthropic.Anthropic(
        base_url=base, api_key="none", _strict_response_validation=True
    ).messages
    request = {
        "model": "m",
        "max_tokens": 2000,
        "tools": [{"name": "shell", "input_schema": SCHEMA}],
    }
    with api.stream(messages=[TASK], **request) as stream:
        streamed = stream.get_final_message()
    for reply in api.create(messages=[TASK], **request), streamed:
        thought, redacted, text, *calls = reply.content
        assert (thought.thinking, redacted.type) == ("A plan.", "redacted_thinking")
        assert (text.text, [call.input["command"] for call in calls]) == REPLY
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": "ok"} for call in calls
        ]
        turns = [
            TASK,
            {"role": "assistant", "content": reply.content},
            {"role": "user", "content": results},
        ]
        assert api.create(messages=turns, **request).usage.input_tokens > 0


if __name__ == "__main__":
    {"chat": chat, "responses": responses, "messages": messages}[sys.argv[1]](sys.argv[2])
