"""Stored responses and history in a real three-node Redis Cluster, and behind real Sentinels."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import openai
import pytest
import redis

from _soma.store import store_at
from _soma.store.base import StoreError
from tests.doors.talk import raw
from tests.record.archives import AnyArchive
from tests.support.insight import snapshot
from tests.support.proxy import free_port
from tests.support.upstream import says
from tests.support.waiting import until
from tests.system.conftest import REDIS_PASSWORD
from tests.targets import replies

pytestmark = [pytest.mark.system, pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")]

HOST = "127.0.0.1"
SENTINEL_PASSWORD = "the-sentinels-password"


class Node(redis.Redis):
    """A redis-server of its own, and a connection to it."""

    def __init__(self, spawn, folder, *lines, flags=(), password=REDIS_PASSWORD):
        self.port = free_port()
        self.address = f"{HOST}:{self.port}"
        home = folder / str(self.port)
        home.mkdir()
        basics = [f"bind {HOST}", f"port {self.port}", f"dir {home}", f"requirepass {password}"]
        (home / "redis.conf").write_text("\n".join([*basics, *lines, ""]))
        self.process = spawn(["redis-server", str(home / "redis.conf"), *flags], self.port)
        super().__init__(HOST, self.port, password=password)

    def kill(self):
        self.process.kill()
        self.process.wait()


def url_of(nodes, scheme="redis", rest=""):
    return f"{scheme}://:{REDIS_PASSWORD}@{','.join(node.address for node in nodes)}{rest}"


@pytest.fixture
def cluster(spawn, tmp_path):
    buses = [free_port() for _ in range(3)]
    nodes = [Node(spawn, tmp_path, "cluster-enabled yes", f"cluster-port {bus}") for bus in buses]
    for number, node in enumerate(nodes):
        node.execute_command("CLUSTER", "ADDSLOTSRANGE", number * 16384 // 3, (number + 1) * 16384 // 3 - 1)
        node.execute_command("CLUSTER", "MEET", HOST, nodes[0].port, buses[0])
    until(lambda: all(node.execute_command("CLUSTER INFO")["cluster_state"] == "ok" for node in nodes), 30)
    return nodes


@pytest.fixture
def watched(spawn, tmp_path):
    """A primary, its replica and three Sentinels."""
    common = [f"masterauth {REDIS_PASSWORD}", "repl-diskless-sync-delay 0"]
    primary = Node(spawn, tmp_path, *common)
    replica = Node(spawn, tmp_path, *common, f"replicaof {HOST} {primary.port}")
    until(lambda: replica.info()["master_link_status"] == "up", 30)
    rules = [f"monitor main {HOST} {primary.port} 2", f"auth-pass main {REDIS_PASSWORD}"]
    rules += ["down-after-milliseconds main 1000", "failover-timeout main 3000"]
    lines = [f"sentinel {rule}" for rule in rules]
    sentinels = [Node(spawn, tmp_path, *lines, flags=["--sentinel"], password=SENTINEL_PASSWORD) for _ in range(3)]

    def knows_all(sentinel):
        state = sentinel.sentinel_master("main")
        return (state["num-slaves"], state["num-other-sentinels"]) == (1, 2)

    until(lambda: all(map(knows_all, sentinels)), 30)
    return primary, replica, sentinels


@pytest.fixture
def start_replica(start_proxy, upstream):
    upstream.script(target=says("Hi"))
    return lambda url, **settings: start_proxy(SOMA_MODE="checks", SOMA_STORE_URL=url, **settings)


def ask(proxy, text="Hello", **members):
    return proxy.openai().responses.create(model="m", input=text, **members)


def retrieved(proxy, responses):
    client = proxy.openai()
    return [client.responses.retrieve(response.id) for response in responses]


def can_store(proxy):
    with suppress(openai.InternalServerError):
        return ask(proxy)
    return None


def test_a_cluster_serves_two_replicas(cluster, start_replica, upstream):
    urls = url_of(cluster[:1], rest="/0"), url_of(cluster).replace("@", f"@{HOST}:{free_port()},")
    one, other = (start_replica(url, SOMA_HISTORY_DAYS=1) for url in urls)
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda number: ask((one, other)[number % 2], str(number)), range(48)))
    assert retrieved(one, made) == retrieved(other, made) == made
    assert all(node.keys("soma:v1:response:*") for node in cluster)
    ask(other, "Again", previous_response_id=made[0].id)
    assert [message["content"] for message in upstream.last("target").body["messages"]] == ["0", "Hi", "Again"]
    other.openai().responses.delete(made[0].id)
    with pytest.raises(openai.NotFoundError):
        retrieved(one, made[:1])
    until(lambda: [snapshot(proxy)["totals"]["requests"] for proxy in (one, other)] == [49, 49])


def test_a_stored_signature_returns_through_another_replica(cluster, start_replica, upstream):
    upstream.script(target=raw(replies.anthropic_events(replies.thinking("Hm.", "the-signature"), replies.text("Hi"))))
    one, other = (start_replica(url_of(cluster), TARGET_PROTOCOL="anthropic") for _ in range(2))
    ask(other, "Again", previous_response_id=ask(one).id)
    assert upstream.last("target").body["messages"][1]["content"][0]["signature"] == "the-signature"


def test_any_node_that_is_full_or_down_is_noticed_before_the_model_is_paid(cluster, start_replica, upstream):
    proxy = start_replica(url_of(cluster))
    for node in cluster:
        node.config_set("maxmemory", 1)
        with pytest.raises(openai.InternalServerError, match="out of memory"):
            ask(proxy)
        node.config_set("maxmemory", 0)
    cluster[1].kill()
    with pytest.raises(openai.InternalServerError, match="is unavailable"):
        ask(proxy)
    assert (len(upstream.seen), ask(proxy, store=False).output_text) == (0, "Hi")


def test_a_cluster_goes_on_once_a_nodes_replica_has_taken_over(cluster, spawn, tmp_path, start_replica):
    lines = ["cluster-enabled yes", f"cluster-port {free_port()}", f"masterauth {REDIS_PASSWORD}"]
    first, spare = cluster[0], Node(spawn, tmp_path, *lines)
    for node in (*cluster, spare):
        node.config_set("cluster-node-timeout", 3000, "repl-diskless-sync-delay", 0)
    spare.execute_command("CLUSTER", "MEET", HOST, first.port, first.config_get("cluster-port")["cluster-port"])
    first_id = first.execute_command("CLUSTER", "MYID")
    until(lambda: first_id in spare.execute_command("CLUSTER", "NODES"), 30)
    spare.execute_command("CLUSTER", "REPLICATE", first_id)
    until(lambda: all(b"slave" in node.execute_command("CLUSTER", "NODES") for node in cluster), 30)
    proxy = start_replica(url_of(cluster[:1]))
    made = [ask(proxy) for _ in range(30)]
    until(lambda: spare.info()["master_link_status"] == "up" and spare.dbsize() == first.dbsize(), 30)
    first.kill()
    until(lambda: can_store(proxy), 60)
    until(lambda: all(node.execute_command("CLUSTER INFO")["cluster_state"] == "ok" for node in cluster[1:]), 30)
    assert retrieved(proxy, made) == made


class TestClusterHistory(AnyArchive):
    @pytest.fixture
    def store_url(self, cluster):
        return url_of(cluster)


def test_a_fail_over_loses_no_response_that_reached_the_replica(watched, start_replica):
    primary, replica, sentinels = watched
    url = url_of(sentinels, "redis+sentinel", f"/main/2?sentinel_password={SENTINEL_PASSWORD}")
    one, other = (start_replica(url, SOMA_HISTORY_DAYS=1) for _ in range(2))
    made = [ask(proxy, str(number)) for number in range(5) for proxy in (one, other)]
    until(lambda: [snapshot(proxy)["totals"]["requests"] for proxy in (one, other)] == [10, 10])
    until(lambda: replica.info("keyspace")["db2"]["keys"] == primary.info("keyspace")["db2"]["keys"])
    primary.kill()
    until(lambda: can_store(one) and can_store(other), 60)
    sentinels[0].kill()
    late = start_replica(url)
    assert retrieved(one, made) == retrieved(other, made) == retrieved(late, made) == made
    assert ask(other, previous_response_id=made[0].id).output_text == "Hi"
    assert (replica.info()["role"], snapshot(one)["totals"]["requests"] > 10) == ("master", True)


def test_a_reply_that_is_paid_for_outlasts_a_restart(start_redis, start_replica, upstream):
    server, url = start_redis()

    def answer_while_redis_is_down(seen):
        server.kill()
        server.wait()
        return says("Hi")

    proxy = start_replica(url)
    upstream.script(target=answer_while_redis_is_down)
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(ask, proxy)
        until(lambda: server.poll() is not None)
        start_redis()
        assert retrieved(proxy, [asked.result()]) == [asked.result()]


def test_a_url_that_does_not_fit_its_servers_says_so(watched):
    primary, replica, sentinels = watched
    causes = {
        f"redis://:{SENTINEL_PASSWORD}@{sentinels[0].address}": "that is a Sentinel",
        url_of([primary, replica]): "not a Redis Cluster",
        url_of(sentinels, "redis+sentinel", f"/other?sentinel_password={SENTINEL_PASSWORD}"): "of that name",
        url_of(sentinels, "redis+sentinel", "/main"): "sentinel_password",
    }
    for url, cause in causes.items():
        with pytest.raises(StoreError, match=cause):
            store_at(url, 1).check()
