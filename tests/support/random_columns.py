"""Seeded pyarrow arrays of any type, and a way to compare tables whatever their encodings."""

import random
import struct
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

T = pa.types
TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]
FLAT = [
    *(pa.null(), pa.bool_(), *INTEGERS, pa.float16(), pa.float32(), pa.float64()),
    *(pa.decimal32(7, 2), pa.decimal64(18, 0), pa.decimal128(5, 5), pa.decimal128(38, 9)),
    *(pa.decimal256(12, 1), pa.decimal256(76, 20)),
    *(pa.date32(), pa.date64(), pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")),
    *(pa.timestamp("s"), pa.timestamp("ms", "UTC"), pa.timestamp("us", "America/Lima")),
    *(pa.timestamp("ns", "+05:30"), pa.duration("s"), pa.duration("ns")),
    *(pa.string(), pa.large_string(), pa.string_view()),
    *(pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(5)),
]
POINT = pa.struct([("x", pa.float32()), pa.field("id", pa.int16(), nullable=False), ("tag", pa.string())])
NESTED = [
    pa.list_(pa.int32()),
    pa.large_list(pa.string()),
    pa.list_(pa.list_(pa.list_(pa.bool_()))),
    pa.list_(pa.null()),
    pa.list_(pa.field("item", pa.int64(), nullable=False)),
    pa.list_(pa.timestamp("ms", "Asia/Tokyo")),
    POINT,
    pa.list_(POINT),
    pa.struct([("inner", POINT), ("more", pa.list_(POINT))]),
    pa.map_(pa.string(), pa.int32()),
    pa.map_(pa.int32(), pa.map_(pa.string(), pa.list_(pa.duration("us")))),
    pa.dictionary(pa.int16(), pa.string()),
]


def random_bytes(rng):
    return rng.randbytes(rng.choice([0, 1, 4, 12, 13, 31, 32, 33, 90]))


def flat_value(rng, kind):
    if T.is_integer(kind):
        low = -(1 << (kind.bit_width - 1)) if T.is_signed_integer(kind) else 0
        high = low + (1 << kind.bit_width) - 1
        return rng.choice([low, high, rng.randint(low, high), rng.randint(0, 99)])
    if T.is_floating(kind):
        return rng.choice(
            [float("nan"), float("-inf"), -0.0, *(rng.randint(-999, 999) / 8 for _ in range(5))]
        )
    if T.is_decimal(kind):
        most = 10 ** rng.choice([1, kind.precision]) - 1
        return Decimal(f"{rng.randint(-most, most)}e{-kind.scale}")
    if T.is_date(kind):
        return rng.randint(-30000, 30000) * (1 if kind == pa.date32() else 86_400_000)
    if T.is_time(kind):
        return rng.randrange(86400 * TICKS[kind.unit])
    if T.is_timestamp(kind) or T.is_duration(kind):
        return rng.randint(-(2**32) * TICKS[kind.unit], 2**32 * TICKS[kind.unit])
    if T.is_interval(kind):
        return (rng.randint(-99, 99), rng.randint(-99, 99), rng.randint(-(2**60), 2**60))
    if T.is_fixed_size_binary(kind):
        return rng.randbytes(kind.byte_width)
    if "string" in str(kind):
        return rng.choice(["", "é", "prefix/", "日本"]) + random_bytes(rng).hex()[::2]
    return rng.random() < 0.5 if T.is_boolean(kind) else random_bytes(rng)


def random_value(rng, field, nulls):
    kind = field.type
    if T.is_null(kind) or (field.nullable and rng.random() < nulls):
        return None
    if T.is_dictionary(kind):
        return flat_value(random.Random(rng.randrange(20)), kind.value_type)
    if T.is_struct(kind):
        return {child.name: random_value(rng, child, nulls) for child in kind}
    size = kind.list_size if T.is_fixed_size_list(kind) else rng.choice([0, 1, 2, 5])
    if T.is_map(kind):
        return [
            (random_value(rng, kind.key_field, 0), random_value(rng, kind.item_field, nulls))
            for _ in range(size)
        ]
    if T.is_nested(kind):
        return [random_value(rng, kind.value_field, nulls) for _ in range(size)]
    return flat_value(rng, kind)


def random_array(rng, kind, rows):
    """Nulls come in stretches of none, some and all, so that runs of every kind are written."""
    values = []
    while len(values) < rows:
        nulls = rng.choice([0, 0, 0.1, 0.5, 1])
        values += [
            random_value(rng, pa.field("", kind), nulls) for _ in range(rng.choice([3, 20, rows // 2 + 1]))
        ]
    return pa.array(values[:rows], kind)


def random_table(seed, kinds, rows=200):
    rng = random.Random(seed)
    return pa.table({f"{i} {kind}": random_array(rng, kind, rows) for i, kind in enumerate(kinds)})


def exact(scalar):
    """A value that compares equal whatever its width, unit or encoding, and tells NaN and -0.0 apart."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if (
        T.is_dictionary(kind)
        or T.is_run_end_encoded(kind)
        or T.is_union(kind)
        or isinstance(scalar, pa.ExtensionScalar)
    ):
        return exact(scalar.value)
    if T.is_struct(kind):
        return tuple(exact(scalar[i]) for i in range(kind.num_fields))
    if T.is_nested(kind):
        return [exact(item) for item in scalar.values]
    if T.is_date(kind):
        return "date", scalar.value // (1 if kind == pa.date32() else 86_400_000)
    if T.is_temporal(kind) and not T.is_interval(kind):
        return (
            str(kind)[:5].rstrip("36"),
            getattr(kind, "tz", None),
            scalar.value * (10**9 // TICKS[kind.unit]),
        )
    return struct.pack("d", scalar.as_py()) if T.is_floating(kind) else scalar.as_py()


def read_table(gb, path, *args):
    """What glovebox gives, after pyarrow's full validation."""
    table = pa.ipc.open_stream(gb.data("read", path, "--to", "arrow", *args)).read_all()
    table.validate(full=True)
    return table


def assert_same(got, want):
    assert (got.column_names, got.num_rows) == (want.column_names, want.num_rows)
    for name, ours, theirs in zip(want.column_names, got.columns, want.columns, strict=True):
        assert [exact(value) for value in ours] == [exact(value) for value in theirs], name


def counting(rows, modulus=None):
    numbers = pa.arange(0, rows)
    return pc.subtract(numbers, pc.multiply(pc.divide(numbers, modulus), modulus)) if modulus else numbers
