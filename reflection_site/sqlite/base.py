"""Django's SQLite backend, with this process's transactions taking turns.

SQLite makes a waiting writer poll with growing sleeps, so under load an unlucky thread waits for seconds.
A lock hands over at once. Other processes still wait in SQLite's own way.
"""

import threading

from django.db.backends.sqlite3 import base

_turn = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    _has_turn = False

    def set_autocommit(self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False) -> None:
        """The outermost atomic block turns autocommit off as it starts, and on after its commit or rollback."""
        if autocommit:
            # First, because Django goes on to run the on_commit hooks, which may start transactions of their own.
            self._end_turn()
        elif not self._has_turn:
            self._has_turn = _turn.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"])
        try:
            super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        except BaseException:
            self._end_turn()
            raise

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            _turn.release()
