"""Times pandas.read_csv on a gzipped quote file held in memory, with each of its two fast parsers.

    python read_chain.py FILE

Prints a JSON line for each, on the gzipped bytes and on the plain ones;
`seconds` is the median of 15 reads. The dates are left as text.
"""

import gzip
import io
import json
import statistics
import sys
import timeit
from pathlib import Path
from typing import Literal

import pandas as pd


def time_parser(engine: Literal["c", "pyarrow"], content: bytes, compression: Literal["gzip"] | None) -> None:
    def read() -> pd.DataFrame:
        return pd.read_csv(io.BytesIO(content), engine=engine, compression=compression)

    rows, seconds = len(read()), statistics.median(timeit.repeat(read, number=1, repeat=15))
    print(json.dumps(dict(job=f"read-{compression or 'csv'}", engine=f"pandas-{engine}", rows=rows, seconds=seconds)))


packed = Path(sys.argv[1]).read_bytes()
for parser in ("c", "pyarrow"):
    time_parser(parser, gzip.decompress(packed), None)
    time_parser(parser, packed, "gzip")
