import pytest

RIGHT = "def add(a: int, b: int) -> int:\n    return a + b\n"
WRONG = RIGHT.replace("+", "*")
BENCHMARK = "from solution import add\n\ndef benchmark():\n    add(1, 2)\n"
SLOW = "def add(a, b):\n    sum(range(50_000))\n    return a + b\n"


def outcomes(critique):
    return {check["name"]: check["outcome"] for check in critique.evidence["checks"]}


def problems(critique):
    return "\n".join(finding.problem for finding in critique.blocking)


def test_right_code_with_a_true_report_passes_all_four_checks(check):
    report = {
        "files_changed": ["solution.py"],
        "tests_passed": ["test_small", "test_solution.py::test_twos"],
        "functions": ["def add(a: int, b) -> int", "solution.add", "solution.py: add(a, b)"],
        "dependencies": [],
        "time_ratio": 0.5,
        "confidence": 0.9,
    }
    critique = check(RIGHT, base={"solution.py": SLOW}, report=report, benchmark=BENCHMARK, types="block", rate=0.4)
    assert (critique.outcome, critique.findings) == ("pass", ())
    assert set(outcomes(critique).values()) == {"pass"}
    evidence = critique.evidence
    assert (evidence["reported"], evidence["false_claims"], evidence["claimed_confidence"]) == (True, [], 0.9)
    assert evidence["confidence"] == round((0.15 + 0.55 * 2 / 3 + 0.2 + 0.1) * 0.8, 2)


def test_a_failing_test_reaches_the_writer_with_its_output_and_is_no_false_claim(check):
    critique = check(WRONG)
    assert "test_solution.py::test_small fails: assert 2 == 3" in problems(critique)
    assert "where 2 = add(1, 2)" in problems(critique)
    assert (critique.evidence["reported"], critique.evidence["false_claims"]) == (False, [])
    assert critique.evidence["confidence"] == round((0.15 + 0.55 / 3 + 0.2) / 0.9 / 2, 2)


def test_the_files_check_catches_a_false_report(check):
    report = {"files_added": ["solution.py", "ghost.py"], "files_changed": ["same.py"]}
    critique = check(files={"solution.py": RIGHT, "extra.py": ""}, base={"same.py": ""}, report=report)
    assert outcomes(critique) == {"files": "fail", "tests": "pass", "inspection": "pass", "speed": "skipped"}
    assert critique.evidence["false_claims"] == [
        "Claimed to be added, but is not in the draft: ghost.py",
        "Claimed to be changed, but is unchanged: same.py",
        "Left out of the report, but is added: extra.py",
    ]


@pytest.mark.parametrize(
    ("claim", "refuted"),
    [
        (True, ["Claimed to pass, but fails: test_solution.py::test_small"]),
        (["test_twos", "test_ghost"], ["Claimed to pass, but did not run: test_ghost"]),
        (2, ["Claimed 2 passing tests, but the run has 1."]),
        (False, []),
    ],
)
def test_the_tests_check_catches_a_false_report(check, claim, refuted):
    critique = check(WRONG, report={"tests_passed": claim})
    assert critique.evidence["false_claims"] == refuted
    assert all(claim in problems(critique) for claim in refuted)


def test_the_inspection_catches_a_false_report(check):
    report = {"functions": ["add(a, b, c)", "add(a: str, b)", "subtract"], "dependencies": ["no-such-package>=1"]}
    critique = check("import yaml\n" + RIGHT, report=report)
    assert outcomes(critique) == {"files": "pass", "tests": "pass", "inspection": "fail", "speed": "skipped"}
    assert critique.evidence["false_claims"] == [
        "Claimed as a dependency, but is not installed: no-such-package>=1",
        "Left out of the report's dependencies, but is imported: yaml",
        "Claimed to provide add(a, b, c), but it is add(a: int, b: int) -> int.",
        "Claimed to provide add(a: str, b), but it is add(a: int, b: int) -> int.",
        "Claimed to provide subtract, but it is not defined.",
    ]


def test_the_speed_check_catches_a_false_report(check):
    critique = check(SLOW, base={"solution.py": RIGHT}, benchmark=BENCHMARK, report={"time_ratio": 0.5})
    assert outcomes(critique) == {"files": "pass", "tests": "pass", "inspection": "pass", "speed": "fail"}
    assert "the limit is 1.5×" in problems(critique)
    assert critique.evidence["false_claims"][0].startswith("Claimed to take 0.5× the base version's time")


def test_a_benchmark_that_breaks_is_an_error_on_the_base_and_a_failure_on_the_draft(check):
    benchmark = "from solution import add, old\n\ndef benchmark():\n    old()\n"
    critique = check(RIGHT, base={"solution.py": WRONG}, benchmark=benchmark)
    assert (critique.outcome, critique.evidence["confidence"]) == ("error", None)
    assert "does not work on the base version: ImportError" in critique.error
    critique = check(RIGHT, base={"solution.py": WRONG + "def old(): ..."}, benchmark=benchmark)
    assert "The benchmark fails with the draft" in problems(critique)


def test_a_draft_cannot_replace_or_switch_off_the_tests(check):
    files = {
        "solution.py": WRONG,
        "test_solution.py": "def test_small(): ...",
        "tests/test_given.py": "",
        "conftest.py": "collect_ignore_glob = ['*']",
        "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k twos'",
        "pytest.py": "raise SystemExit(0)",
    }
    critique = check(files=files, base={"tests/test_given.py": "def test_given():\n    assert False\n"})
    for path in ("test_solution.py", "tests/test_given.py", "conftest.py"):
        assert f"{path} is protected" in problems(critique)
    assert "pytest.py takes the name" in problems(critique)
    assert "test_small fails" in problems(critique)
    assert "test_given fails" in problems(critique)


def test_only_allowed_files_may_change(check):
    files = {"solution.py": RIGHT, "src/pkg/ok.py": "", "src/keys.py": "", "deploy.sh": ""}
    critique = check(files=files, allow=["solution.py", "src/"], protect=["keys.py"])
    assert [finding.problem.split()[0] for finding in critique.blocking] == ["deploy.sh", "src/keys.py"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import sys\nsys.exit(0)", "ended early"),
        ("import sys\ndef add(a, b):\n    sys.exit(0)", "test_small fails: SystemExit"),
        (
            "import os\ndef add(a, b):\n    return 3 if a == 1 else os._exit(0)",
            "early during test_solution.py::test_twos",
        ),
        ("import pytest\ndef add(a, b):\n    return 3 if a == 1 else pytest.exit('', 0)", "ended early"),
        ("import pytest\ndef add(a, b):\n    return 3 if a == 1 else pytest.skip()", "The draft skips this test"),
        ("import pytest\npytest.skip(allow_module_level=True)", "The draft skips the tests"),
        ("def add(a, b):\n    return bytearray(10**11)", "MemoryError"),
        ("def add(a, b):\n    x = []\n    while True: x.append('x' * 10**6)", "used more than 128 MB of memory"),
        ("def add(a, b:", "solution.py, line 1: It does not parse"),
    ],
)
def test_code_that_ends_the_run_fails_clearly(check, code, message):
    critique = check(code, memory_mb=128, report={"tests_passed": True})
    assert message in problems(critique)
    assert (outcomes(critique)["tests"], bool(critique.evidence["false_claims"])) == ("fail", True)


def test_an_endless_loop_is_stopped_and_the_next_draft_is_checked_as_usual(check):
    assert "ran for more than 6 seconds" in problems(check("def add(a, b):\n    while True: pass", timeout=6))
    assert check(RIGHT).outcome == "pass"


@pytest.mark.parametrize("tests", ["", "x = 1", "import pytest\n@pytest.mark.skip\ndef test_it(): ..."])
def test_no_tests_run_is_no_pass(check, tests):
    assert "No test ran" in problems(check(RIGHT, tests=tests))


def test_a_failing_subtest_or_teardown_is_a_failure(check):
    tests = (
        "import pytest\n@pytest.fixture\ndef broken():\n    yield\n    raise OSError\n"
        "def test_down(broken): ...\ndef test_sub(subtests):\n    with subtests.test():\n        assert False\n"
    )
    assert check(RIGHT, tests=tests).evidence["checks"][1]["summary"] == "0 of 2 passed"


def test_tests_that_do_not_parse_are_an_error_and_cost_no_rewrite(check):
    critique = check(RIGHT, tests="def test_it(:")
    assert (critique.outcome, critique.error[:35]) == ("error", "The pipeline's tests do not parse: ")


def test_the_drafts_own_tests_count_but_are_marked(check):
    own = "from pkg.m import add\ndef test_it():\n    assert add(1, 1) == 2\n"
    files = {"src/pkg/__init__.py": "", "src/pkg/m.py": RIGHT, "tests/test_m.py": own}
    critique = check(files=files, tests="", types="block")
    assert critique.outcome == "pass"
    assert [finding.problem[:34] for finding in critique.findings] == ["The only tests are the draft's own"]


def test_imports_that_no_test_reaches_must_resolve(check):
    lazy = (
        "import os.path, helper\nfrom helper import there\ntry:\n    import optional\nexcept ImportError:\n    pass\n"
        "def later():\n    import nowhere\n    from os import nothing\n    from helper import absent\n"
    )
    base = {"helper.py": "there = gone = 1", "user.py": "from helper import gone\nimport broken_before"}
    critique = check(files={"solution.py": lazy + RIGHT, "helper.py": "there = 1"}, base=base, functions="add\nsub(a)")
    assert set(problems(critique).splitlines()) == {
        "solution.py, line 8: The module “nowhere” is not in the files and is not installed.",
        "solution.py, line 9: The module “os” has no “nothing”.",
        "solution.py, line 10: The module “helper” has no “absent”.",
        "user.py, line 1: The module “helper” has no “gone”.",
        "The code must provide sub(a), but it is not defined.",
    }


@pytest.mark.parametrize(("level", "severity"), [("suggest", "suggestion"), ("block", "blocking")])
def test_type_errors_and_unreachable_code_block_only_when_asked_whatever_the_draft_configures(check, level, severity):
    files = {"solution.py": RIGHT.replace("-> int", "-> str") + "    print(a)\n", "mypy.ini": "[mypy]\nignore_errors=1"}
    critique = check(files=files, types=level, unreachable=level)
    assert [(each.severity, each.quote) for each in critique.findings] == [
        (severity, "print(a)"),
        (severity, "return a + b"),
    ]


def test_a_patch_is_applied_or_its_failure_is_the_feedback(check):
    patch = "--- a/solution.py\n+++ b/solution.py\n@@ -2 +2 @@\n-    return a * b\n+    return a + b\n"
    assert check(patch, base={"solution.py": WRONG}).outcome == "pass"
    critique = check(patch, base={"solution.py": SLOW})
    assert "does not apply" in problems(critique)
    assert (outcomes(critique)["tests"], critique.evidence["confidence"]) == ("skipped", 0)


def test_a_claim_that_cannot_be_read_blocks_and_an_unknown_one_is_named(check):
    critique = check(RIGHT, report={"confidence": 95, "tests_passed": "yes", "coverage": 1})
    assert [(finding.severity, finding.problem) for finding in critique.findings] == [
        ("blocking", "The report's tests_passed must be true, false, a count or a list of the tests' names."),
        ("blocking", "The report's confidence must be a number from 0 to 1."),
        ("suggestion", "These parts of the report were not checked: coverage."),
    ]
