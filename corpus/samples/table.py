"""CSV, TSV, JSON Lines, JSON arrays and plain text."""

import gzip
import json

from sample import Sample

ORDERS = """\
id,customer,zip,total,paid,ordered,note
1,Ana Duarte,01049,19.90,true,2024-03-01,
2,Zoë Okafor,10115,250.00,false,2024-03-02,"leave at the door, please"
3,Li Wei,20095,,true,2024-03-09,"the ""blue"" one"
"""
STOCK = """\
Lagerbestand März;;;
;;;
Artikel;Menge;Preis;Geliefert
Schraube;1.200;0,05;31.01.2024
Dübel;350;1.024,50;02.02.2024
;;;
"""
TYPES = {
    "small": ("-1", " 2 "),
    "unsigned": ("18446744073709551615", "0"),
    "wide": ("-9223372036854775809", "5"),
    "huge": ("9" * 40, "1"),
    "real": ("1e-7", "-inf"),
    "time": ("09:30:00", "23:59:59.5"),
    "stamp": ("2024-01-02 03:04:05.123456789", "2024-02-29"),
    "zoned": ("2024-01-02T03:04:05+02:00", "2024-06-02T03:04:05.25+0200"),
    "gaps": ("NA", "7"),
    "named_month": ("3 Jan 2024", "14-Feb-2024 1:05 PM"),
}
EVENTS: list[dict[str, object]] = [
    {"id": 1, "name": "login", "user": {"id": 7}, "tags": []},
    {"id": 2, "name": "upload", "user": {"id": 8, "team": "ops"}, "tags": ["big", "zip"], "seconds": 3.0},
    {"name": 'café "menu"', "id": 3, "user": None, "tags": None, "seconds": 0.25, "ok": False},
]


def lines(rows: list[dict[str, object]]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def csv(name: str, text: str, *findings: str, encoding: str = "utf-8") -> Sample:
    return Sample(name, text.encode(encoding), "csv", findings=tuple(f"note.{code}" for code in findings))


def delimited() -> list[Sample]:
    stock = STOCK.replace("\n", "\r\n")
    types = "".join(",".join(row) + "\n" for row in [TYPES, *zip(*TYPES.values(), strict=True)])
    assumed = ("table_encoding", "delimiter", "title", "empty_rows", "decimal_comma", "date_order")
    return [
        csv("orders.csv", ORDERS),
        Sample("orders.csv.gz", gzip.compress(ORDERS.encode(), mtime=0), "csv"),
        csv("spreadsheet-export.csv", stock, *assumed, encoding="cp1252"),
        csv("every-type.csv", types, "null_markers", "mixed_types", "date_order"),
        csv("utf-16.tsv", "\ufeffname\tid\r\nŌsaka\t1\r\n東京\t2\r\n", "table_encoding", encoding="utf-16le"),
        csv("loose-quotes.tsv", 'id\tname\n1\t"Hello" she said\n2\t5" disk\n', "quoting"),
        csv("backslashes.csv", 'id,name\n1,"a \\"b\\", c"\n', "quoting"),
        csv("spaced.csv", 'id, name\n1, "Duarte, Ana"\n2, Li\n', "spaces"),
        csv("uneven.csv", "sep=|\nid||id\n1|2\n3|4|5|\n", "delimiter", "ragged_row", "renamed_column"),
        csv("doubtful.csv", '1.5,day,sum\n2.5,01/02/2024,"1,200"\n', "header", "date_order", "number_format"),
        csv("amounts.csv", "price,weight\n$4.50,12 kg\n", "units"),
        csv("no-rows.csv", "\n", "empty_table"),
        Sample("long-row.csv", b"id,name\n1,a\n2,b,c\n", "csv", "malformed.ragged_row"),
        Sample("open-quote.csv", b'id,name\n1,"a\n2,b\n', "csv", "malformed.csv_quote"),
        Sample("two-encodings.csv", "id,name\n1,é\n".encode() + b"2,\xe9\n", "csv", "unsupported.encoding"),
    ]


def json_tables() -> list[Sample]:
    mixed = b'{"v": 1, "v": [1, {"a": " "}]}\n{"v": "x\\ud800", "n": NaN}\n{"n": -1e3}\n'
    oddities = ("note.mixed_types", "note.duplicate_key", "note.lone_surrogate", "note.non_finite")
    counts = lines([{"counts": {f"w{row}-{i}": i for i in range(10)}} for row in range(40)])
    embedded = lines([{"audio": {"bytes": "UklGRg==", "path": "/data/canary.wav"}}])
    outside = lines([{"images": [{"bytes": None, "path": "../canary.png"}]}])
    return [
        Sample("events.jsonl", lines(EVENTS), "jsonl"),
        Sample("events.json", json.dumps(EVENTS, indent=1).encode(), "json"),
        Sample("wrapped-rows.json", json.dumps({"skip": [1, {"a": 2}], "data": EVENTS}).encode(), "json"),
        Sample("wrapped-columns.json", b'{"data": {"id": [1, 2], "name": ["a", null]}}', "json"),
        Sample("mixed-values.jsonl", mixed, "jsonl", findings=oddities),
        Sample("word-counts.jsonl", counts, "jsonl", findings=("note.map_column",)),
        Sample("pairs.jsonl", b"[1, 2.5]\n[3]\nnull\n", "jsonl"),
        Sample("run-together.jsonl", b'{"id": 1}{"id": 2}', "jsonl", findings=("note.json_layout",)),
        Sample("embedded-audio.jsonl", embedded, "jsonl", findings=("note.cell_path",)),
        Sample("image-outside.jsonl", outside, "jsonl", "external_ref.cell_path"),
        Sample("broken-line.jsonl", b'{"id": 1}\n{"id": 2,}\n{"id": 3}\n', "jsonl", "malformed.json"),
        Sample("deep-row.jsonl", b"{}\n" + b'{"a":' * 300 + b"1" + b"}" * 300, "jsonl", "limit.depth"),
    ]


def samples() -> list[Sample]:
    poem = Sample("lines.txt", "First line, plain\r\n\r\nThird line: naïve\n".encode(), "text")
    return [*delimited(), *json_tables(), poem]
