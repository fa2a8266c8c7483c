import re
import subprocess
import sys
import zipfile

import httpx2

from tests.support.environment import ROOT
from tests.support.processes import Installation


def test_the_wheel_serves_the_demo_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("redraft-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")

    code = "import reflection_site.cli as cli; print(cli.__file__, flush=True); cli.main()"
    with Installation(tmp_path, command=[sys.executable, "-c", code], PYTHONPATH=str(tmp_path / "site")) as installed:
        server = installed.serve("--demo")
        assert server.output.startswith(str(tmp_path / "site"))
        page = httpx2.get(server.expect(r"one-time link: (\S+)")[1], trust_env=False)
        assets = re.findall(r'"(/static/[^"]+)"', page.text)
        assert any(".css" in asset for asset in assets)
        assert {httpx2.get(installed.url + asset, trust_env=False).status_code for asset in assets} == {200}


def test_a_clash_with_openai_agents_is_explained(tmp_path):
    (tmp_path / "openai_agents-1.0.dist-info").mkdir()
    (tmp_path / "openai_agents-1.0.dist-info" / "METADATA").write_text("Name: openai-agents\nVersion: 1.0\n")
    assert "environment of its own" in Installation(tmp_path, PYTHONPATH=str(tmp_path)).run("dump", check=False).stderr
