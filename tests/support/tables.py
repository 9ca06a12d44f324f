"""What the tests of tables share."""

from support.command import finding_codes


def types(result):
    return {column["name"]: column["type"] for column in result["columns"]}


def notes(report):
    """The distinct codes of the findings, without their class."""
    return {code.removeprefix("note.") for code in finding_codes(report)}


def finding(report, code):
    return next(found for found in report["findings"] if found["code"] == code)


class Table:
    """A file, scanned and read with the same options."""

    def __init__(self, gb, name, content, *options):
        path = gb.file(name, content)
        self.report = gb.scan(path, *options)
        assert self.report["verdict"] == "accepted", self.report["rejection"]
        self.result = self.report["result"]
        self.types = types(self.result)
        self.notes = notes(self.report)
        self.rows = gb.values(path, "jsonl", *options)
        assert len(self.rows) == self.result["rows"]

    def column(self, name):
        return [row[name] for row in self.rows]

    def line_of(self, code):
        return finding(self.report, f"note.{code}")["where"]["line"]
