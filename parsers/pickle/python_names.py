"""Writes tables of Python's old names, modules and built-ins to the file named on the command line."""

import _compat_pickle
import builtins
import sys
from pathlib import Path

# A pair of module and name comes first, since it wins over the entry for its module.
rows = [(*old, *new) for old, new in _compat_pickle.NAME_MAPPING.items()]
rows += [(old, "", new, "") for old, new in _compat_pickle.IMPORT_MAPPING.items()]
lines = ['#include "parsers/pickle/known.h"', "const gb_rename gb_renames[] = {"]
lines += ["{" + ", ".join(f'"{word}"' for word in row) + "}," for row in rows]
lines += ["{0}};", "const char *const gb_common_modules[] = {"]
# The readers that a report vouches for, what they bring along, and what often lies beside them.
LIBRARIES = """
    IPython PIL _distutils_hack _pytest _yaml absl accelerate aiobotocore aiohappyeyeballs aiohttp
    aioitertools aiosignal anyio attr attrs blosc2 boto3 botocore certifi cffi cftime charset_normalizer
    click cloudpickle colorama cpuinfo datasets dateutil diffusers dill duckdb filelock frozenlist fsspec
    functorch gguf google h5py hf_xet httpcore httpx huggingface_hub idna jax jinja2 jmespath joblib keras
    lightning lxml markdown_it markupsafe matplotlib mdurl ml_dtypes mpmath msgpack multidict multiprocess
    namex netCDF4 networkx numba numexpr numpy onnx optree packaging pandas pip pkg_resources pluggy polars
    propcache psutil pyarrow pydantic pygments pytest pytorch_lightning pytz regex requests rich s3fs
    safetensors scipy setuptools six sklearn sniffio sympy tables tensorflow threadpoolctl tokenizers torch
    torchaudio torchgen torchvision tqdm transformers triton typer typing_extensions tzdata urllib3 wheel
    wrapt xxhash yaml yarl
"""
# Python's list leaves out its tests, the running program, and the folders that lead to other modules.
UNLISTED = """
    __main__ _ctypes_test _testcapi _testinternalcapi _xxsubinterpreters dist-packages lib-dynload
    site-packages sitecustomize test
"""
modules = {*sys.stdlib_module_names, *LIBRARIES.split(), *UNLISTED.split()}
modules |= {row[0].partition(".")[0] for row in rows}
lines += [f'"{module}",' for module in sorted(modules)]
lines += ["0};", "const char *const gb_builtin_names[] = {", *(f'"{name}",' for name in dir(builtins))]
Path(sys.argv[1]).write_text("\n".join([*lines, "0};", ""]))
