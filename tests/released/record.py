"""Records a release: what its manual shows, and a history that its own server writes.

    python -m tests.released.record CHECKOUT

The files are evidence of that release, so they are never recorded again to make a test pass.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import redis
import requests

from bench.servers import free_port, is_listening
from tests.support.proxy import PERSON, QUESTION, WEATHER
from tests.support.upstream import NO, PASS, Upstream, answers, call, calls, http_error, says

HERE = Path(__file__).parent
CHAT, ADA = "/v1/chat/completions", '{"name": "Ada", "age": 36}'
TRAFFIC = [
    (CHAT, {"messages": [{"role": "user", "content": "Nevn en øy. 島は？"}]}, {}, says("Senja. 屋久島。", cost=0.0004)),
    (CHAT, {"response_format": PERSON}, {}, says(f"```json\n{ADA}\n```")),
    (CHAT, {"response_format": PERSON}, {}, says("Her name is Ada and she is 36 years old.")),
    (CHAT, {"tools": [WEATHER]}, {}, calls(call(arguments='{"town": "Oslo"}'))),
    (CHAT, {"response_format": PERSON}, {}, says(None, refusal="I can't help with that.")),
    (CHAT, {}, {}, says("Ada lives in", finish="length")),
    (CHAT, {"tools": [WEATHER]}, {"X-Soma-Recovery-Tries": "0"}, calls(call("get_wether"))),
    (CHAT, {"response_format": PERSON}, {"X-Soma-Mode": "observe"}, says('{"name": "Ada"}')),
    (CHAT, {"stream": True}, {"X-Soma-Stream": "live"}, says("She lives in Oslo.")),
    (CHAT, {}, {}, http_error(429)),
    (CHAT, {}, {"Origin": "http://elsewhere.test"}, says("Never asked for.")),
    ("/v1/messages", {"max_tokens": 50}, {}, says("She is 36.")),
]


def table(page, heading):
    """The cells of each row, in the tables whose first column has this heading."""
    found = re.findall(rf"^\| {heading} \|.*\n\|-.*\n((?:\|.*\n)+)", page.read_text(), re.MULTILINE)
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in "".join(found).splitlines()]


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell)


def settings_in(docs):
    """Each setting's default as it is typed, or "" where it has none."""
    return {row[0].strip("`"): row[1].strip("`") for row in table(docs / "settings.md", r"name \| default")}


def errors_in(docs):
    for statuses, codes, _ in table(docs / "errors.md", "status"):
        yield from zip(quoted(codes), map(int, statuses.split(",")), strict=False)


def interface(checkout):
    docs = checkout / "docs"
    script = "import json, soma; print(json.dumps({n: getattr(soma, n) for n in soma.__all__}, default=lambda _: 0))"
    public = json.loads(subprocess.check_output([sys.executable, "-B", "-c", script], cwd=checkout))
    words = set(re.findall(r"\w+", (docs / "library.md").read_text()))
    families = ("_SCHEMA", "_PROMPT", "_RULES", "_DIRECTIVE")
    pages = {
        **dict.fromkeys(("mend", "finding", "reason"), "findings.md"),
        "outcome": "repair.md",
        "Verdict": "observing.md",
    }
    codes = {name.lower(): [row[0].strip("`") for row in table(docs / page, name)] for name, page in pages.items()}
    stages = [stage for row in table(docs / "repair.md", "step") for stage in quoted(row[1])]
    return {
        "names": sorted(name for name in public if name in words or name.endswith(families)),
        "schemas": {name: value for name, value in public.items() if name.endswith("_SCHEMA")},
        "settings": settings_in(docs),
        "errors": dict(errors_in(docs)),
        "codes": {**codes, "stage": ["target", *stages]},
        "metrics": {row[0].strip("`"): quoted(row[1]) for row in table(docs / "observing.md", "Metric")},
    }


@contextmanager
def running(command, port, folder, **settings):
    environment = {"PATH": os.environ["PATH"], "HOME": folder, **settings}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 30
            while not is_listening(port) and time.monotonic() < deadline:
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def history(checkout, store_url, folder):
    """Sends the traffic without capture and then with it. Returns what the release read back, and its export."""
    command, upstream, port = [sys.executable, "-B", checkout / "soma.py"], Upstream(), free_port()
    settings = {"TARGET_URL": upstream.url, "PROXY_PORT": str(port), "SOMA_STORE_URL": store_url}
    repair = answers(reasoning=None, content=ADA)
    for capture, model in (("false", "plain"), ("true", "captured")):
        with running(command, port, folder, SOMA_HISTORY_DAYS="30", SOMA_CAPTURE=capture, **settings) as origin:
            for path, members, headers, draft in TRAFFIC:
                upstream.script(target=draft, classify=PASS, decline=NO, repair=repair, integrity=PASS, retry=calls())
                body = {"model": model, "messages": QUESTION, **members}
                requests.post(origin + path, json=body, headers=headers, timeout=20)
            time.sleep(2)  # records are written each second
            data = requests.get(f"{origin}/inspect/data", timeout=20).json()
            urls = (f"{origin}/inspect/requests/{row['number']}" for row in data["requests"])
            rows = [requests.get(url, timeout=20).json() for url in urls]
    upstream.close()
    cases = subprocess.check_output([*command, "export"], cwd=folder, env=settings)
    return {"time": time.time(), "results": data["results"], "totals": data["totals"], "requests": rows}, cases


def keys_of(url):
    """As plain values, since a dump opens only in a Redis as new as the one that wrote it."""
    with redis.Redis.from_url(url, decode_responses=True) as store:
        readers = {
            "hash": store.hgetall,
            "list": lambda key: store.lrange(key, 0, -1),
            "zset": lambda key: dict(store.zrange(key, 0, -1, withscores=True)),
        }
        return {key: [store.type(key), readers[store.type(key)](key)] for key in sorted(store.scan_iter())}


def save(name, parts):
    lines = (f"{json.dumps(part)}: {json.dumps(value)}" for part, value in parts.items())
    (HERE / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main(checkout):
    save("interface.json", interface(checkout))
    with tempfile.TemporaryDirectory() as folder:
        (HERE / "history.sqlite3").unlink(missing_ok=True)
        read, cases = history(checkout, f"sqlite:///{HERE / 'history.sqlite3'}", folder)
        save("history.json", read)
        (HERE / "exported.jsonl").write_bytes(cases)
        port = free_port()
        with running(["redis-server", "--bind", "127.0.0.1", "--port", str(port)], port, folder):
            url = f"redis://127.0.0.1:{port}/0"
            read, cases = history(checkout, url, folder)
            exported = list(map(json.loads, cases.splitlines()))
            save("history-redis.json", {**read, "cases": exported, "keys": keys_of(url)})


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
