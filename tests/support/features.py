"""Uploads with declared features."""

from support import uploads
from support.uploads import card, declared, lines


def report_on(gb, files, *args):
    return gb.report("dataset", uploads.write(gb, files), *args)


PICTURES = declared(v="image")
OUTSIDE = lines({"v": "/canary.png"})
SAMPLE = declared(json={"struct": [{"name": "v", "dtype": "image"}]})


def with_options(name, column="v", **options):
    features = [{"name": column, "dtype": "image"}]
    return card({"config_name": "a", "data_files": name, "features": features} | options)
