"""Parquet and Arrow samples."""

from sample import Sample

from samples import _arrow, _parquet


def samples() -> list[Sample]:
    return [*_parquet.ordinary(), *_parquet.hostile(), *_arrow.ordinary(), *_arrow.hostile()]
