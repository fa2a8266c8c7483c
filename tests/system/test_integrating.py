"""What an integrator meets: the guide, a fuzzer, an agent, and a receiver that is down."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters

from tests.support.environment import ROOT, clean_environment, program
from tests.support.processes import Installation, Process, free_port, wait_for
from tests.support.receiver import SECRET, Receiver

GATE = {"slug": "gate", "critics": ["rules"]}
LOGS = {"slug": "logs", "provider": "sample", "routes": [{"name": "normal", "pattern": "a", "action": "record"}]}
RULES = {"slug": "rules", "kind": "rules", "rules": [{"forbid": ["guarantee"]}]}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A running server, and a client with an admin's key."""
    with Installation(tmp_path_factory.mktemp("served")) as installation:
        installation.apply(critics=[RULES], pipelines=[GATE], routers=[LOGS])
        installation.serve()
        yield installation, installation.api()


def test_the_guide_connects_a_help_desk(served, tmp_path):
    installation, port = served[0], free_port()
    assert all([program("curl"), program("jq")])
    guide = (ROOT / "docs/api.md").read_text().replace("9000", str(port)).replace(":8000", f":{installation.port}")
    blocks = defaultdict(list)
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", guide, re.DOTALL | re.MULTILINE):
        blocks[language].append(code)
    (tmp_path / "receiver.py").write_text(blocks["python"][0])
    script = [f'redraft() {{ {shlex.join(installation.command)} "$@"; }}', *blocks["sh"], "echo; echo FINISHED; wait"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"env": installation.environment | {"PATH": path, "no_proxy": "*"}, "cwd": tmp_path}
    shell = Process(["bash", "-euo", "pipefail", "-c", "\n".join(script)], tmp_path / "log", **options)
    try:
        shell.expect("FINISHED")
        shell.expect(r"Reply to T-4812: Your lamp ships today\.")
        assert httpx2.post(f"http://127.0.0.1:{port}", content=b"{}", trust_env=False).status_code == 401
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.popen.pid, signal.SIGKILL)
        shell.popen.wait()
    error = json.dumps(json.loads(blocks["json"][0]))
    for printed in ('"name": "ticket"', '"state": "in_review"', '"approved"', "\n2\n", '"T-4812"', error):
        assert printed in shell.output


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(served, tmp_path):
    installation, api = served
    item = api.settled(api.post("/items", json={"pipeline": "gate", "draft": "A draft."}).json()["id"])
    # Known values let it past the look-ups; without `wait` no request sleeps.
    known = {"path.id": item["id"], "path.slug": "logs", "body.pipeline": "gate", "query.wait": 0}
    lines = [f'"{name}" = {json.dumps(value)}' for name, value in known.items()]
    (tmp_path / "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance,status_code_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{installation.url}/api/v1/openapi.json"]
    command += ["-H", f"Authorization: Bearer {api.key}", "--checks", checks, "--phases", "fuzzing", "--seed", "5"]
    command += ["--max-examples", "10", "--suppress-health-check", "all", "--generation-database", "none"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"no_proxy": "*"})
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.search(r"(\d+) generated", run.stdout)[1]) > 50


def test_an_agent_submits_reads_the_comments_and_revises_but_cannot_approve(served, tmp_path):
    installation, reviewer = served
    environment = {"REDRAFT_HOME": str(tmp_path), "REDRAFT_URL": installation.url, "REDRAFT_API_KEY": reviewer.key}
    server = StdioServerParameters(command=sys.executable, args=[str(ROOT / "manage.py"), "mcp"], env=environment)

    async def work(agent):
        async def call(tool, **arguments):
            result = await agent.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        tools = {tool.name for tool in (await agent.list_tools()).tools}
        assert tools == set(re.findall(r"^\| `(\w+)`", (ROOT / "docs/mcp.md").read_text(), re.MULTILINE))
        assert "gate" in [pipeline["slug"] for pipeline in (await call("list_pipelines"))["results"]]
        assert "draft: This pipeline has no writer" in await call("submit", pipeline="gate")

        id = (await call("submit", pipeline="gate", draft="We guarantee Monday.", external_id="A-1"))["id"]
        assert "pattern" in await call("cancel", id=f"{id}/decisions?")
        reviewer.decide(reviewer.settled(id), "reject", comment="Promise no date.")
        item = await call("get_item", id=id, wait_seconds=30)
        assert (item["state"], item["critiques"][0]["findings"][0]["quote"]) == ("awaiting_revision", "guarantee")
        assert item["decisions"][0]["comments"][0]["text"] == "Promise no date."
        assert [found["id"] for found in (await call("list_items", external_id="A-1"))["results"]] == [id]

        assert (await call("submit_revision", id=id, text="It ships soon."))["state"] in ("checking", "in_review")
        async with anyio.create_task_group() as group:
            group.start_soon(anyio.to_thread.run_sync, approve, id)
            item = await call("get_item", id=id, wait_seconds=60)
        assert (item["state"], item["text"]) == ("approved", "It ships this week.")
        assert "already approved" in await call("cancel", id=id)

    def approve(id):
        reviewer.decide(reviewer.settled(id), "approve", text="It ships this week.")

    async def main():
        async with Client(server) as agent:
            await work(agent)

    anyio.run(main)
    assert not list(tmp_path.glob("*.sqlite3"))


def test_mcp_without_its_extra_says_how_to_install_it(tmp_path):
    code = "import sys; sys.modules['mcp'] = None; from reflection_site.cli import main; main()"
    environment = {"REDRAFT_HOME": str(tmp_path), "REDRAFT_URL": "http://127.0.0.1", "REDRAFT_API_KEY": "rd_x"}
    options = {"cwd": ROOT, "env": clean_environment() | environment, "capture_output": True, "text": True}
    run = subprocess.run([sys.executable, "-c", code, "mcp"], **options)
    assert (run.returncode, run.stdout, len(run.stderr.splitlines())) == (1, "", 1)
    assert "redraft[mcp]" in run.stderr


def test_100_approvals_arrive_after_the_receiver_was_down_and_the_server_killed(embedded):
    port = free_port()
    embedded.apply(pipelines=[{"slug": "gate"}], webhooks=[{"url": f"http://127.0.0.1:{port}/hook", "secret": SECRET}])
    server, api = embedded.serve(), embedded.api()
    drafts = [{"pipeline": "gate", "draft": f"Reply {number}"} for number in range(100)]
    ids = [entry["id"] for entry in api.post("/items/batch", json={"items": drafts}).json()["results"]]
    for number, id in enumerate(ids):
        if number == 60:
            server.stop()
            embedded.serve()
        assert api.decide(api.settled(id), "approve").status_code == 201

    with Receiver(port) as receiver:
        wait_for(lambda: len({request.id for request in receiver.requests}) >= 100, "100 webhooks")
    arrived = {(request.id, request.body): request.verified()["data"] for request in receiver.requests}
    expected = [(id, draft["draft"]) for id, draft in zip(ids, drafts, strict=True)]
    assert sorted((data["id"], data["text"]) for data in arrived.values()) == sorted(expected)
