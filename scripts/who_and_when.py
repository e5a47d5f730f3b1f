#!/usr/bin/env python3
"""Score a model, as the judge of retake blame, on the Who&When set.

    git clone https://github.com/ag2ai/Agents_Failure_Attribution /tmp/attribution
    scripts/who_and_when.py '/tmp/attribution/Who&When' -- --model NAME

Each message of a run becomes one step, and a judgement is right only if it
names exactly the annotated one. A run with no usable judgement counts as
wrong. The judge is not told the task's answer unless you pass --with-answer.
Arguments after -- go to retake blame. Each run's result is a line of JSON on
stdout, and the scores follow on stderr.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SUBSETS = ["Algorithm-Generated", "Hand-Crafted"]


@dataclass(frozen=True)
class Judge:
    retake: str
    flags: list[str]
    with_answer: bool

    def trajectory(self, run: dict[str, Any]) -> dict[str, Any]:
        """Return a run as ATIF, with none of its annotations."""
        task = run["question"]
        if self.with_answer:
            task += f"\n\nThe right answer is: {run['ground_truth']}"
        steps = [{"source": "user", "message": task}]
        for message in run["history"]:
            speaker = message.get("name") or message["role"]
            steps.append({"source": "agent", "message": f"{speaker}: {message['content']}"})
        return {
            "schema_version": "ATIF-v1.6",
            "session_id": "run",
            "agent": {"name": "team", "version": "0"},
            "steps": [{"step_id": n, **step} for n, step in enumerate(steps, 1)],
        }

    def score(self, path: Path) -> dict[str, Any]:
        run = json.loads(path.read_text(encoding="utf-8"))
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "trajectory.json")
            file.write_text(json.dumps(self.trajectory(run)), encoding="utf-8")
            command = [self.retake, "blame", str(file), "--judge", "--json", *self.flags]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):  # the model was never heard, so no score would mean anything
            sys.exit(f"{path}: {done.stderr.strip()}")
        step = json.loads(done.stdout)["step"] if done.stdout else None
        return {
            "run": f"{path.parent.name}/{path.name}",
            "annotated": int(run["mistake_step"]),
            "judged": None if step is None else step - 1,  # the set counts from 0
        }


def main() -> None:
    own, flags = sys.argv[1:], []
    if "--" in own:
        own, flags = own[: own.index("--")], own[own.index("--") + 1 :]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the set's folder")
    parser.add_argument("--retake", default="retake", help="the program")
    parser.add_argument("--jobs", type=int, default=4, help="runs at a time")
    parser.add_argument("--limit", type=int, help="score only this many runs of each subset")
    parser.add_argument("--with-answer", action="store_true", help="tell the judge each task's right answer")
    args = parser.parse_args(own)

    judge = Judge(args.retake, flags, args.with_answer)
    for subset in SUBSETS:
        paths = sorted((args.data / subset).glob("*.json"))[: args.limit]
        if not paths:
            parser.error(f"{args.data / subset} has no runs")
        right = unjudged = 0
        with ThreadPoolExecutor(args.jobs) as pool:
            for result in pool.map(judge.score, paths):
                print(json.dumps(result), flush=True)
                right += result["judged"] == result["annotated"]
                unjudged += result["judged"] is None
        print(
            f"{subset}: the exact step in {right} of {len(paths)} runs ({right / len(paths):.1%}); "
            f"{unjudged} had no usable judgement",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main()
