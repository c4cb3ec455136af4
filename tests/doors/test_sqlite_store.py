"""The SQLite store, and what any store's records must guarantee."""

import sqlite3
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from itertools import islice

import pytest

from _soma.errors import SomaError
from _soma.store import OwnedRecords, limiter, store_at
from _soma.store.sqlite import database
from _soma.wire.strict_json import dumps
from tests.doors.talk import Memory, answer_of, responses_door
from tests.support.upstream import says

ID = "resp_" + "0" * 32


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


def opened(path, days=30):
    return store_at(f"sqlite:///{path}", days)


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def test_the_default_file_is_made_on_first_use_private_and_versioned(data_folder):
    store = store_at(None, 30)
    assert not data_folder.exists()
    store.put("me", "a", b"1")
    files = sorted((data_folder / "soma").iterdir())
    assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [0o600] * 3
    assert query(files[0], "PRAGMA journal_mode") + query(files[0], "PRAGMA user_version") == [("wal",), (1,)]


def test_an_expired_record_is_unseen_and_then_swept(path, monkeypatch):
    store, now = opened(path, days=2), time.time()
    store.put("me", "old", b"1")
    monkeypatch.setattr(time, "time", lambda: now + 1.9 * 86400)
    assert store.get("me", "old") == b"1"
    monkeypatch.setattr(time, "time", lambda: now + 2.1 * 86400)
    assert (store.get("me", "old"), store.delete("me", "old")) == (None, False)
    store.put("me", "new", b"2")
    assert query(path, "SELECT id FROM responses") == [("new",)]


def test_a_file_that_soma_cannot_read_is_left_alone(path, tmp_path):
    query(path, "PRAGMA user_version = 2")
    other = tmp_path / "notes.txt"
    other.write_text("These are somebody's notes, and not a database.")
    for file, cause in ((path, "version 2"), (other, "not a database")):
        before = file.read_bytes()
        with pytest.raises(SomaError, match=cause):
            opened(file).put("me", "a", b"1")
        assert file.read_bytes() == before


@pytest.mark.parametrize("record", [b'{"inp', b"[]\n[]", b""])
@pytest.mark.parametrize("read", [OwnedRecords.turn, OwnedRecords.response])
def test_a_damaged_record_is_an_error(path, read, record):
    store = opened(path)
    store.put("me", ID, record)
    with pytest.raises(SomaError, match="damaged"):
        read(OwnedRecords(store, "me"), ID)


def test_connections_that_open_together_lose_no_write(path):
    stores = [opened(path) for _ in range(4)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: stores[number % 4].put("me", str(number), b"x"), range(32)))
    assert query(path, "SELECT count(*) FROM responses") == [(32,)]


def test_a_locked_file_is_noticed_by_the_check_and_can_still_be_read(path, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    store = opened(path)
    store.put("me", "a", b"1")
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(SomaError, match="locked"):
            store.check()
        assert store.get("me", "a") == b"1"
    store.check()
    assert query(path, "SELECT id FROM responses") == [("a",)]


def test_a_locked_file_holds_only_a_few_threads_and_a_paid_reply_still_waits_its_turn(path, monkeypatch):
    monkeypatch.setattr(limiter, "STALL_SECONDS", 0.05)
    monkeypatch.setattr(database, "WAIT_SECONDS", 60)
    store = opened(path)
    store.check()
    with ThreadPoolExecutor(41) as pool, closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        checks = [pool.submit(store.check) for _ in range(40)]
        refused = list(islice(as_completed(checks, timeout=30), 40 - limiter.SLOTS))
        paid = pool.submit(store.put, "me", "a", b"1")
    assert {check.exception().code for check in refused} == {"store_unavailable"}
    assert (paid.exception(), sum(not check.exception() for check in checks)) == (None, limiter.SLOTS)


def test_a_read_only_file_is_noticed_by_the_check(path):
    with closing(opened(path)) as store:
        store.put("me", "a", b"1")
    with path.open("r+b") as file:  # a newer "write version" makes it read-only, even to the superuser
        file.seek(18)
        file.write(b"\x03")
    with pytest.raises(SomaError, match="readonly"):
        store.check()


def test_damage_to_an_open_file_is_noticed_by_the_check_and_is_not_forgotten(path):
    with closing(opened(path)) as store:
        store.put("me", "a", b"1")
    store.check()
    sound = path.read_bytes()
    path.write_bytes(sound[:4096] + b"\xff" * (len(sound) - 4096))
    for _ in range(2):
        with pytest.raises(SomaError, match=r"malformed|damaged"):
            store.check()
    path.write_bytes(sound)
    assert store.get("me", "a") == b"1"


def test_a_deleted_file_is_made_anew(path):
    store = opened(path)
    store.put("me", "a", b"1")
    path.unlink()
    store.put("me", "b", b"2")
    assert query(path, "SELECT id FROM responses") == [("b",)]


def test_a_file_that_is_put_in_its_place_is_used_unharmed(path, tmp_path):
    with closing(opened(tmp_path / "backup.db")) as backup:
        backup.put("me", "old", b"1")
    store = opened(path)
    store.put("me", "new", b"2" * 100_000)
    (tmp_path / "backup.db").replace(path)
    assert (store.get("me", "old"), store.get("me", "new")) == (b"1", None)
    assert query(path, "PRAGMA integrity_check") == [("ok",)]


def test_closing_leaves_nothing_in_the_log_even_beside_another_connection(path):
    store, other = opened(path), opened(path)
    other.check()
    store.put("me", "a", b"the record")
    store.close()
    assert (path.with_name("store.db-wal").stat().st_size, b"the record" in path.read_bytes()) == (0, True)


def test_redis_without_its_package_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(SomaError, match="`redis` extra"):
        store_at("redis://127.0.0.1:1", 30).check()


def test_a_record_does_not_grow_with_its_chain():
    records, previous = Memory(), None
    for _ in range(50):
        door, chat = responses_door(records, previous_response_id=previous)
        previous = answer_of(door, says("Hi"))["id"]
    assert len(chat["messages"]) == 99
    assert len({len(dumps(record)) for record in list(records.values())[1:]}) == 1
