"""The real settings, kept from the developer's own data, model and services.

With TEST_DATABASE_URL the suite runs on that PostgreSQL server instead of SQLite.
"""

import atexit
import os
import shutil
import tempfile

from tests.support.environment import clean_environment

_home = tempfile.mkdtemp(prefix="redraft-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in os.environ.keys() - clean_environment().keys():
    del os.environ[_name]
os.environ["REDRAFT_HOME"] = _home
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")

from reflection_site.settings import *  # noqa: E402, F403
from reflection_site.settings import DATABASE_URL, DATABASES  # noqa: E402

if not DATABASE_URL:
    # A file, so that threads share it as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
REDRAFT_TRUST_LOOPBACK = True
WHITENOISE_AUTOREFRESH = True  # Or else every test client would list all static files as it starts.
