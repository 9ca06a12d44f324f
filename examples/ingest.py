"""Turns the tables in a folder of uploads into Parquet, without pyarrow ever opening an upload.

python ingest.py UPLOADS OUTPUT
"""

import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet

import glovebox


def convert(pool: glovebox.Pool, upload: Path, output: Path) -> str:
    try:
        table = pyarrow.table(pool.read_table(upload, timeout_ms=60_000))
    except glovebox.Rejected as rejected:
        return f"{rejected.code}: {rejected.rejection.message}"
    pyarrow.parquet.write_table(table, output / f"{upload.name}.parquet")
    return f"{table.num_rows} rows"


def main(uploads: Path, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    with glovebox.Pool() as pool:
        for upload in sorted(uploads.iterdir()):
            if upload.is_file() and not upload.is_symlink():
                print(f"{upload.name!r}: {convert(pool, upload, output)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
