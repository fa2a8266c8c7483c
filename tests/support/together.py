import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connections


def together(*calls):
    """Start each call at the same moment, on a database connection of its own, and return their results."""
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait()
        try:
            return call()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))
