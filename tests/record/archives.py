"""What any archive must do. Each store's tests subclass this, and give it a `store_url`."""

import time

import pytest

from _soma.record.entry import Entry
from _soma.record.history import writer
from _soma.record.history.filters import Filter
from _soma.record.history.reader import Reader
from _soma.record.history.totals import DAY, PERIODS, Window
from _soma.report import Call, Report
from _soma.settings.config import Config
from _soma.store import store_at
from tests.support.upstream import USAGE, says


class History:
    def __init__(self, store_url, days=60):
        settings = {"TARGET_URL": "http://127.0.0.1:9", "SOMA_HISTORY_DAYS": str(days), "SOMA_CAPTURE": "true"}
        self.store, self.lost = store_at(store_url, 30), []
        self.writer = writer.Writer(self.store.archive, Config.from_env(settings), self.lost.append)
        self.reader = Reader(self.store.archive)

    def add(self, name, outcome="pass", model="m", age=0, text="Hi"):
        report = Report(outcome, calls=[Call("target", model, 0, usage=USAGE, cost=0.25)])
        request = {"messages": [{"role": "user", "content": text}]}
        entry = Entry(
            name, "/route", report, mode="checks", started=time.time() - age, request=request, draft=says("A")
        )
        self.writer.add(entry)

    def rows(self, since=0, limit=10**6, **wanted):
        self.writer.flush(30)
        return list(self.reader.rows(Filter(**wanted), since, limit))

    def ids(self, **query):
        return [row["id"] for row in self.rows(**query)]

    def figures(self, period="day"):
        self.writer.flush(30)
        return self.reader.figures(Window.last(PERIODS[period], time.time()), Filter(), has_prices=False)


class AnyArchive:
    @pytest.fixture
    def history(self, store_url):
        history = History(store_url)
        yield history
        history.store.close()

    def test_each_period_counts_its_own_requests(self, history):
        for age in (40 * DAY, 20 * DAY, 3 * DAY, 7200, 600, 0):
            history.add(str(age), age=age)
        assert [history.figures(period)["requests"] for period in PERIODS] == [2, 3, 4, 5, 6]
        assert history.ids(since=time.time() - DAY) == ["0", "600", "7200"]

    def test_two_writers_add_to_one_total(self, history, store_url):
        other = History(store_url)
        for number in range(6):
            one = (history, other)[number % 2]
            one.add(str(number))
            one.writer.flush(30)
        figures = other.figures()
        assert (figures["requests"], figures["input"], figures["cost"], history.ids()) == (6, 42, 1.5, list("543210"))
        other.store.close()

    def test_good_replies_push_out_only_each_other_and_stay_counted(self, history, monkeypatch):
        monkeypatch.setattr(writer, "shelf_bytes", lambda config: 100_000)
        history.add("repair", "repaired")
        for number in range(50):
            history.add(str(number), text="x" * 20_000)
            if number == 0:
                first = history.rows()[0]["number"]
        assert history.ids() == ["49", "48", "47", "46", "repair"]
        assert (history.figures()["results"], history.reader.record(first)) == ({"pass": 50, "repaired": 1}, None)

    def test_what_has_expired_is_gone_from_the_list_and_the_totals(self, store_url):
        history = History(store_url, days=1)
        history.add("old", age=2 * DAY)
        history.add("new")
        history.writer.flush(30)
        time.sleep(0.01)
        assert (history.ids(), history.figures("week")["requests"]) == (["new"], 1)
        history.store.close()

    def test_a_search_reaches_the_oldest_and_pages_miss_nothing(self, history):
        history.add("rare", "error", model='é"\\', text="Größe 100%\0 \ud83d")
        for number in range(6000):
            history.add(str(number))
        assert history.ids() == [*map(str, reversed(range(6000))), "rare"]
        for wanted in ({"model": 'é"\\'}, {"results": ("error", "mended")}, {"words": "GRÖßE 100%"}):
            assert history.ids(**wanted) == ["rare"]
        assert history.ids(words='R"error"') == []

    def test_names_are_cut_and_a_flood_of_them_shares_one_row(self, history):
        for number in range(3 * writer.MODELS_A_DAY):
            history.add(str(number), model=f"{number}" + "m" * 10_000)
        models = {model["model"]: model["requests"] for model in history.figures()["models"]}
        assert len(models) <= writer.MODELS_A_DAY
        assert (sum(models.values()), max(map(len, models))) == (3 * writer.MODELS_A_DAY, 100)
        assert len(history.ids(model=writer.OTHER_MODELS)) == models[writer.OTHER_MODELS]
