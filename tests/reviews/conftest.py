import io
from types import SimpleNamespace

import openpyxl
import pytest
from django.core.management import call_command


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
