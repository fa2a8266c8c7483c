"""A backup that reports success can be restored."""

import shutil

import pytest
from cryptography.fernet import Fernet

from tests.support.environment import program
from tests.support.processes import Installation
from tests.system.test_releases import install

PROVIDERS = [{"slug": "local", "base_url": "http://127.0.0.1:9/v1", "api_key": "sk-test"}]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    site = Installation(tmp_path_factory.mktemp("original"))
    site.apply(providers=PROVIDERS)
    return site.folder / "home"


@pytest.fixture
def home(embedded, original):
    return shutil.copytree(original, embedded.folder / "home")


def refusal(site, *arguments):
    result = site.run(*arguments, check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), result.stderr
    return result.stderr


def test_a_backup_is_a_private_home_and_replaces_nothing(embedded, home):
    assert embedded.run("backup", "backups/monday").stderr == ""
    copy = embedded.folder / "backups" / "monday"
    assert (list(copy.parent.iterdir()), copy.stat().st_mode & 0o777) == ([copy], 0o700)
    assert "it exists" in refusal(embedded, "backup", "backups/monday")
    embedded.environment["REDRAFT_HOME"] = str(copy)
    assert "Encrypted 1 secrets" in embedded.run("rotatekeys").stdout


def test_the_wrong_home_is_not_backed_up_even_once_a_command_has_left_a_database_there(embedded):
    assert "nothing to back up" in refusal(embedded, "backup", "copy")
    assert "no database" in refusal(embedded, "rotatekeys")
    assert "no database" in embedded.run("dump").stderr
    assert "nothing to back up" in refusal(embedded, "backup", "copy")
    assert [path.name for path in embedded.folder.iterdir()] == ["home"]


def test_a_disk_that_fills_up_leaves_no_backup(embedded, home):
    embedded.command[:0] = [program("prlimit"), "--fsize=100000"]
    embedded.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    assert "No backup was made" in refusal(embedded, "backup", "copy")
    assert list(embedded.folder.iterdir()) == [home]


@pytest.mark.parametrize(("length", "words"), [(0, "has no bytes"), (5000, "malformed")])
def test_a_file_that_was_cut_short_does_not_open_as_a_new_installation(embedded, home, length, words):
    file = home / "redraft.sqlite3"
    file.write_bytes(file.read_bytes()[:length])
    assert words in refusal(embedded, "dump")


def test_keys_in_the_servers_environment_are_named_as_missing_whether_or_not_the_backup_has_them(embedded):
    keys = {"REDRAFT_ENCRYPTION_KEYS": Fernet.generate_key().decode(), "REDRAFT_SECRET_KEY": "s3cret"}
    server = Installation(embedded.folder, **keys)
    server.apply(providers=PROVIDERS)
    assert "lacks REDRAFT_ENCRYPTION_KEYS and REDRAFT_SECRET_KEY." in server.run("backup", "first").stderr
    assert "lacks REDRAFT_ENCRYPTION_KEYS." in embedded.run("backup", "second").stderr


def test_a_lost_key_file_is_logged_when_it_is_replaced_and_at_each_start(embedded, home):
    (home / "encryption-key").unlink()
    assert "encryption-key was missing" in embedded.run("dump").stderr
    assert "cannot be decrypted: 1." in embedded.serve("--no-worker").output


def test_a_backup_does_not_upgrade_the_database(embedded):
    file = install(embedded, "0.1.0")
    before = file.read_bytes()
    embedded.run("backup", "copy")
    assert file.read_bytes() == before


def test_a_dump_is_utf_8_whatever_the_locale(embedded, home):
    embedded.apply(pipelines=[{"slug": "polish", "name": "Zażółć"}])
    embedded.environment["PYTHONIOENCODING"] = "cp1252"
    assert "Zażółć" in embedded.run("dump").stdout
