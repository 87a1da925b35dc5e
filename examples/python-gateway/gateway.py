#!/usr/bin/env python3
"""Installs, asks an agent, and tests, all caged and on one checkout. Prints the outcome as JSON.

usage: gateway.py CONFIG REPO AGENT < TASK
"""
import json
import os
import subprocess
import sys

INSTALL = ["npm", "ci", "--prefer-offline", "--no-audit"]
TEST = ["npm", "test"]
MOST_TURNS = 3
MOST_REQUESTS = "200"  # To the model, in one turn.


class Failed(Exception):
    """runcage refused or failed. Its argument has `code` and `message`."""


def call(config, command, *args):
    """Runs a command of runcage's, and returns its JSON."""
    argv = ["runcage", command, "--config", config, "--json", *args]
    result = json.loads(subprocess.run(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout)
    if "code" in result:
        raise Failed(result)
    return result


def ask(config, job, prompt, *args):
    """Runs one turn, and follows its events on a pipe. The last one is the result or the error."""
    reader, writer = os.pipe()
    argv = ["runcage", "ask", "--config", config, "--events", f"/dev/fd/{writer}", "--max-requests", MOST_REQUESTS, *args]
    event = {"type": "error", "code": "KILLED", "message": "runcage ended without a result."}
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=[writer]) as child:
        os.close(writer)
        try:
            with child.stdin:
                child.stdin.write(prompt.encode())
        except BrokenPipeError:
            pass  # It has refused already, and its event says why.
        with open(reader, encoding="utf-8") as lines:
            for happened in map(json.loads, lines):
                if happened["type"] == "opened":
                    job["conversation"] = happened["conversation"]
                elif happened["type"] == "tool-started":
                    print(f"{happened['tool']}: {happened['input']!r}", file=sys.stderr)
                elif happened["type"] in ("result", "error"):
                    event = happened
    # A turn that failed was paid for too.
    job["tokens"] += sum(event.get("tokens", {}).get(kind, 0) for kind in ("input", "output"))
    if event["type"] == "error":
        raise Failed(event)
    return event["answer"]


def work(config, job, checkout, agent, prompt):
    installed = call(config, "run", "--checkout", checkout, "--allow-host", "@npm", "--", *INSTALL)
    # What the install changed is no part of the agent's patch.
    call(config, "checkout", "mark", checkout)
    if not installed["ok"]:
        raise Failed({"code": "INSTALL_FAILED", "message": installed["stderr"][-2000:]})
    for _ in range(MOST_TURNS):
        conversation = job.get("conversation", "new")
        job["answer"] = ask(config, job, prompt, "--agent", agent, "--checkout", checkout, "--conversation", conversation)
        tests = call(config, "run", "--checkout", checkout, "--", *TEST)
        job["passed"] = tests["ok"]
        if tests["ok"]:
            return
        prompt = f"The tests fail. Mend that.\n\n{(tests['stdout'] + tests['stderr'])[-4000:]}"


def run_job(config, repo, agent, prompt):
    job = {"passed": False, "tokens": 0}
    checkout = call(config, "checkout", "create", "--repo", repo)["id"]
    try:
        work(config, job, checkout, agent, prompt)
    except Failed as failure:
        job["error"] = {name: failure.args[0].get(name) for name in ("code", "message", "reason", "retryAfterMs")}
    if "conversation" in job:
        call(config, "conversation", "dispose", job.pop("conversation"))
    # Unfinished work is taken out too. If that fails, the checkout stays, and `runcage ls` lists it.
    diff = call(config, "checkout", "diff", checkout)
    job.update({name: diff[name] for name in ("baseCommit", "patch", "patchBase64") if name in diff})
    call(config, "checkout", "dispose", checkout)
    return job


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    try:
        outcome = run_job(*sys.argv[1:], sys.stdin.read())
    except Failed:
        sys.exit(1)  # runcage has said why on stderr.
    print(json.dumps(outcome))
    sys.exit(0 if outcome["passed"] else 1)
