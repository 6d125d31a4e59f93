"""Reads one file of a bag: MCAP, SQLite or ROS 1, compressed or cut off."""

import shutil
import sqlite3
import weakref
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from pedseg_ros.io.salvage import Record, salvage_mcap, salvage_ros1, zstd


class Storage:
    """A bag's file. `damaged` is called if only a part of it can be read.

    A `.zstd` file is unpacked into a temporary folder, which lives as long as this object.
    """

    def __init__(self, path: Path, damaged: Callable[[], None]) -> None:
        self._damaged = damaged
        if path.suffix == ".zstd":
            folder = mkdtemp(prefix="pedseg-")
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            packed, path = path, Path(folder, path.stem)
            with zstd.open(packed) as source, path.open("wb") as target:
                try:
                    shutil.copyfileobj(source, target)
                except (EOFError, zstd.ZstdError):
                    damaged()
        self._path = path
        self._kind = path.name.removesuffix(".active").rpartition(".")[2].lower()

    def counts(self) -> Counter[tuple[str, str]]:
        """The number of messages by topic and type."""
        counts: Counter[tuple[str, str]] = Counter()
        if self._kind == "db3":
            counts.update((topic, kind) for topic, kind, *_ in self._rows(None, "NULL"))
        elif reader := self._indexed():
            with closing(reader):
                for connection in reader.connections:
                    counts[connection.topic, connection.msgtype] += connection.msgcount
        else:
            counts.update((topic, kind) for topic, kind, *_ in self._salvage())
        return counts

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The topics' messages, in the order of their log times where there is an index."""
        if self._kind == "db3":
            yield from self._rows(topics, "data")
        elif reader := self._indexed():
            with closing(reader):
                wanted = [each for each in reader.connections if each.topic in topics]
                try:
                    for connection, logged, data in reader.messages(wanted) if wanted else ():
                        yield connection.topic, connection.msgtype, logged, data
                except Exception:  # each decompressor and parser has errors of its own
                    self._damaged()
        else:
            yield from (record for record in self._salvage() if record[0] in topics)

    def _indexed(self) -> Any:
        from rosbags import rosbag1
        from rosbags.rosbag2.storage_mcap import McapReader

        self._path.open("rb").close()  # a file that may not be read is not a damaged one
        reader = (McapReader if self._kind == "mcap" else rosbag1.Reader)(self._path)
        with suppress(Exception):
            reader.open()
            return reader
        return None

    def _salvage(self) -> Iterator[Record]:
        self._damaged()
        with self._path.open("rb") as file:
            yield from (salvage_mcap if self._kind == "mcap" else salvage_ros1)(file)

    def _rows(self, topics: Collection[str] | None, column: str) -> Iterator[Record]:
        # After a power failure, the newest messages are in the write-ahead log.
        logged = Path(f"{self._path}-wal").is_file()
        address = f"{self._path.absolute().as_uri()}?{'mode=ro' if logged else 'immutable=1'}"
        try:
            with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as base:
                base.execute("PRAGMA writable_schema = ON")  # or a short file is refused whole
                (pages,), (size,) = (
                    base.execute(f"PRAGMA {name}").fetchone()
                    for name in ("page_count", "page_size")
                )
                with self._path.open("rb") as file:
                    promised = int.from_bytes(file.read(32)[28:], "big")
                is_cut = not logged and max(pages, promised) * size > self._path.stat().st_size
                if is_cut:
                    self._damaged()
                names = {
                    key: (name, kind)
                    for key, name, kind in base.execute("SELECT id, name, type FROM topics")
                    if topics is None or name in topics
                }
                order = "id" if is_cut or column == "NULL" else "timestamp, id"
                listing = (
                    "SELECT id, topic_id, timestamp FROM messages "
                    f"WHERE topic_id IN ({', '.join('?' * len(names))}) ORDER BY {order}"
                )
                for key, topic, stamp in base.execute(listing, list(names)):
                    row = base.execute(f"SELECT {column} FROM messages WHERE id = ?", (key,))
                    yield *names[topic], stamp, row.fetchone()[0]
        except sqlite3.DatabaseError:
            self._damaged()
