"""Counts the verdicts on many files with Dask. The cluster is local unless DASK_SCHEDULER_ADDRESS is set.

python cluster.py PATH_OR_URL...
"""

import sys

from distributed import Client

import glovebox
import glovebox.dask


def outcome(report: glovebox.Report) -> str:
    return report.rejection.code if report.rejection else report.verdict


if __name__ == "__main__":
    with Client(dashboard_address=None):
        reports = glovebox.dask.scan(sys.argv[1:])
        for name, count in sorted(reports.map(outcome).frequencies().compute()):
            print(count, name)
