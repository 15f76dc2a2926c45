from contextlib import closing

from nmt_runtime.jobs import journal


def test_a_runs_cache_keeps_what_no_longer_fits_in_memory(monkeypatch):
    monkeypatch.setattr(journal, "_MOST_IN_MEMORY", 4)
    with closing(journal.RunCache()) as cache:
        assert cache.get("0") is None
        for number in range(10):
            cache.update({str(number): str(-number)})
        assert [cache.get(str(number)) for number in range(11)] == [*map(str, range(0, -10, -1)), None]
