import io
from contextlib import contextmanager
from types import SimpleNamespace

import openpyxl
import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext


@pytest.fixture
def command(world):
    def run(*arguments):
        out, err = io.StringIO(), io.StringIO()
        call_command(*arguments, stdout=out, stderr=err)
        return SimpleNamespace(out=out.getvalue(), err=err.getvalue())

    return run


@pytest.fixture
def submit(command, tmp_path):
    def run(content, *options, name="rows.csv", pipeline="support"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return command("submit", pipeline, str(tmp_path / name), *options)

    return run


@pytest.fixture
def workbook():
    def build(*rows, formats=(), **other_sheets):
        book, file = openpyxl.Workbook(), io.BytesIO()
        for title, sheet_rows in {"Tickets": rows, **other_sheets}.items():
            sheet = book.create_sheet(title)
            for row in sheet_rows:
                sheet.append(row)
        for cell, style in formats:
            book["Tickets"][cell].number_format = style
        book.save(file)
        return file.getvalue()

    return build


@pytest.fixture
def admin(world):
    return world.browser(world.admin)


@pytest.fixture
def assert_queries():
    """As `django_assert_num_queries`, without the savepoints that only a test's own transaction causes."""

    @contextmanager
    def expect(number):
        with CaptureQueriesContext(connection) as captured:
            yield
        queries = [query["sql"][:200] for query in captured if "SAVEPOINT" not in query["sql"]]
        assert len(queries) == number, "\n".join(queries)

    return expect
