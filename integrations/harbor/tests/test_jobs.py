"""From a recording to a task, through Harbor's job runner, and back into retake."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from retake_harbor.agent import route
from rig import TESTS, Rig, Trial
from scripted import CACHED_TOKENS, INPUT_TOKENS, KEY, OUTPUT_TOKENS, Reply, call, say, serve

GREET = 'Make `greet.sh` say "it\'s $5", and note that in docs/log.'
GREET_CHECK = """[ "$(sh greet.sh)" = "it's \\$5" ] && grep -q changed docs/log"""

SERVE = "Start server.py and leave it running."
# It logs each request to its terminal, which must therefore outlive retake too.
SERVER = """import http.server, pathlib
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
pathlib.Path("port").write_text(str(server.server_port))
server.serve_forever()
"""
SERVE_CHECK = (
    'exec 3<>"/dev/tcp/127.0.0.1/$(cat port)" && printf "GET / HTTP/1.0\\r\\n\\r\\n" >&3'
    " && grep -q server.py <&3"
)
START_SERVER = [
    call("shell", command="/usr/bin/python3 server.py", terminal="server", timeout=0.2),
    call("shell", command="until [ -s port ]; do sleep 0.05; done"),
]

SCRIPTS: dict[str, list[Reply]] = {
    GREET: [
        call("edit", path="greet.sh", old="hello", new='"it\'s \\$5"'),
        call("write", path="docs/log", content="changed\n"),
        call("shell", command="sh greet.sh; printenv OPENAI_API_KEY || echo no key"),
        say("Done."),
    ],
    SERVE: [*START_SERVER, say("It runs.")],
    "wrong": [call("shell", command="echo 'echo bye' >greet.sh"), say("Done.")],
    "slow": [*START_SERVER, call("shell", command="sleep 600", timeout=600)],
    "refused": [call("shell", command="true"), 401],
}


@pytest.fixture(scope="module")
def rig(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Rig]:
    root = tmp_path_factory.mktemp("rig")
    (root / "home").mkdir()
    binary = root / "retake"
    if built := os.environ.get("RETAKE_BINARY"):
        shutil.copy(built, binary)
    else:
        env = os.environ | {"CGO_ENABLED": "0"}
        subprocess.run(
            ["go", "build", "-o", binary, "."], cwd=TESTS.parents[2], env=env, check=True
        )
    with serve(SCRIPTS) as url:
        yield Rig(root, binary, url)


@pytest.fixture(scope="module")
def tasks(rig: Rig) -> Path:
    rig.record("greet", GREET, GREET_CHECK, {"greet.sh": "echo hello\n"})
    return rig.record("serve", SERVE, SERVE_CHECK, {"server.py": SERVER}).parent


@pytest.fixture(scope="module")
def trials(rig: Rig, tasks: Path) -> dict[str, Trial]:
    """Run retake on the exported tasks, and on copies whose instruction picks a mishap."""
    more = shutil.copytree(tasks, rig.root / "more")
    for name, like in {"wrong": "greet", "refused": "greet", "slow": "serve"}.items():
        (shutil.copytree(tasks / like, more / name) / "instruction.md").write_text(name)
    config = more / "slow" / "task.toml"
    config.write_text(re.sub(r"timeout_sec = \d+", "timeout_sec = 20", config.read_text(), count=1))
    (rig.root / "prices.toml").write_text("[price]\ninput = 1\ncached = 1\noutput = 50\n")
    return rig.retake_job("nightly", more, "--agent-kwarg", "config=prices.toml")


@pytest.fixture(scope="module")
def imported(rig: Rig, trials: dict[str, Trial]) -> dict[str, str]:
    """Import that job into an empty store, and return each task's session."""
    rig.retake("import", "jobs/nightly", store="laptop")
    return {
        tag.removeprefix("task:"): session["id"]
        for session in json.loads(rig.retake("ls", "--json", store="laptop"))
        for tag in session["tags"]
        if tag.startswith("task:")
    }


@pytest.mark.parametrize(("agent", "reward"), [("oracle", 1), ("nop", 0)])
def test_exported_tasks_score(rig: Rig, tasks: Path, agent: str, reward: int) -> None:
    trials = rig.job(agent, tasks, "--agent", agent)
    ends = {name: (trial.reward, trial.exception) for name, trial in trials.items()}
    assert ends == {"greet": (reward, None), "serve": (reward, None)}


def test_retake_scores(trials: dict[str, Trial]) -> None:
    assert {name: (trial.reward, trial.exception) for name, trial in trials.items()} == {
        "greet": (1, None),
        "serve": (1, None),
        "wrong": (0, None),
        "slow": (1, "AgentTimeoutError"),  # its server outlives the timeout
        "refused": (None, "AgentAuthenticationError"),
    }


def test_the_server_lives_by_keep_jobs(rig: Rig, tasks: Path) -> None:
    trials = rig.retake_job("unkept", tasks / "serve", "--agent-kwarg", "flags=--keep-jobs=false")
    assert (trials["serve"].reward, trials["serve"].exception) == (0, None)


def test_a_preset_and_an_address_both_hold(rig: Rig, tasks: Path) -> None:
    agent = ["--agent", "retake_harbor:Retake", "--agent-kwarg", f"binary={rig.binary}"]
    model = ["--model", "mistral/scripted", "--api-key-name", "OPENAI_API_KEY"]
    trial = rig.job("preset", tasks / "greet", *agent, *model, "--base-url", rig.url)["greet"]
    assert trial.reward == 1
    rig.retake("import", trial.folder / "agent" / "session.bundle", store="preset")
    log = next((rig.root / "preset").rglob("log.jsonl"))
    assert '"provider":"mistral"' in log.read_text()


@pytest.mark.parametrize(
    ("provider", "given", "address", "variable"),
    [
        ("anthropic", "http://gate/claude/", "http://gate/claude/v1", "ANTHROPIC_API_KEY"),
        ("anthropic", "http://gate/v1", "http://gate/v1", "ANTHROPIC_API_KEY"),
        ("azure", "http://mine?v=1", "http://mine/openai/v1?v=1", "AZURE_OPENAI_API_KEY"),
    ],
)
def test_an_address_is_read_as_its_provider_writes_it(
    provider: str, given: str, address: str, variable: str
) -> None:
    assert route(provider, given) == (["--provider", provider, "--base-url", address], variable)


@pytest.mark.parametrize(("name", "replies"), [("greet", 4), ("slow", 3), ("refused", 1)])
def test_logs_and_tokens_are_left(trials: dict[str, Trial], name: str, replies: int) -> None:
    logs, counts = trials[name].folder / "agent", trials[name].result["agent_result"]
    steps = json.loads((logs / "trajectory.json").read_text())["steps"]
    assert sum(step["source"] == "agent" for step in steps) == replies
    assert (logs / "session.bundle").stat().st_size > 0
    assert counts["n_input_tokens"] == replies * INPUT_TOKENS
    assert counts["n_cache_tokens"] == replies * CACHED_TOKENS
    assert counts["n_output_tokens"] == replies * OUTPUT_TOKENS
    assert counts["cost_usd"] == pytest.approx(replies * 0.002)


def test_the_key_stays_out_of_the_shell_and_the_job(trials: dict[str, Trial]) -> None:
    folder = trials["greet"].folder
    steps = json.loads((folder / "agent" / "trajectory.json").read_text())["steps"]
    assert "no key" in json.dumps(steps[-2]["observation"])
    files = [path for path in folder.parent.rglob("*") if path.is_file()]
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("option", "exception", "advice"),
    [
        ("binary=absent", "RuntimeError", "binary=PATH"),
        ("flags=--no-such-flag", "UnsupportedModelParametersError", "--no-such-flag"),
    ],
)
def test_a_bad_option_is_no_attempt(
    rig: Rig, tasks: Path, option: str, exception: str, advice: str
) -> None:
    trial = rig.retake_job(exception, tasks / "greet", "--agent-kwarg", option)["greet"]
    assert trial.exception == exception
    assert advice in trial.result["exception_info"]["exception_message"]


def test_a_job_is_imported_with_its_rewards(rig: Rig, imported: dict[str, str]) -> None:
    ends = {}
    for name, session in imported.items():
        shown = json.loads(rig.retake("show", session, "--json", store="laptop"))
        steps = rig.retake("export", session, "--format", "steps", store="laptop")
        ends[name] = (shown["outcome"], json.loads(steps.splitlines()[0])["reward"])
    assert ends == {
        "greet": ("passed", 1),
        "serve": ("passed", 1),
        "wrong": ("failed", 0),
        "slow": ("passed", 1),
        "refused": ("error", None),
    }


def test_an_imported_trial_replays_and_verifies(rig: Rig, imported: dict[str, str]) -> None:
    assert rig.shows("bye", "replay", imported["wrong"], store="laptop")
    verdict = rig.retake("verify", imported["wrong"], "--yes", "--json", store="laptop")
    assert json.loads(verdict)["ok"]


def test_an_imported_failure_forks(rig: Rig, imported: dict[str, str]) -> None:
    for step, content in enumerate(["echo hello\n", "echo bye\n"]):
        into = rig.root / f"fork{step}"
        rig.retake("fork", imported["wrong"], "--at", str(step), "--into", into, store="laptop")
        assert (into / "greet.sh").read_text() == content


def test_a_fork_goes_on_with_another_model(rig: Rig, imported: dict[str, str]) -> None:
    into = rig.root / "again"
    fork = rig.retake("fork", imported["refused"], "--at", "1", "--into", into, store="laptop")
    with serve({"refused": [say("Skipped."), *SCRIPTS[GREET]]}) as url:
        flags = ["--model", "other", "--base-url", url, "--mode", "auto", "--check", GREET_CHECK]
        rig.retake("run", "--resume", fork.strip(), "-C", into, *flags, store="laptop")
    assert (into / "docs" / "log").read_text() == "changed\n"
