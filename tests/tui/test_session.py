"""Order, drafts and checks, with no interface."""

import asyncio
from contextlib import contextmanager

from nmt_tui.conversation.session import Session
from nmt_tui.conversation.turns import Turn, Wording
from support.chat_fakes import FakeBackend, coverage, in_event_loop, until


@contextmanager
def talking(turns=()):
    backend = FakeBackend(coverage(("en", "de")))
    session = Session(backend, turns)
    try:
        yield session, backend
    finally:
        backend.release()
        session.close()


@in_event_loop
async def test_a_translation_is_shown_before_its_check_and_no_check_delays_a_turn():
    with talking() as (session, backend):
        gate = backend.hold("de: ONE")
        session.send("one")
        session.send("two")
        await until(lambda: session.turns[1].wording)
        assert session.turns[0].wording.text == "de: ONE" and not session.turns[0].wording.checked
        gate.set()
        await until(lambda: not session.busy)
        assert [turn.wording.back for turn in session.turns] == ["en: DE: ONE", "en: DE: TWO"]


@in_event_loop
async def test_a_draft_is_reused_whether_finished_or_under_way():
    with talking() as (session, backend):
        session.type("one")
        await until(lambda: session.drafter.shown)
        session.send("one")
        gate = backend.hold("two")
        session.type("two")
        await until(lambda: "two" in backend.calls)
        session.send("two")
        gate.set()
        await until(lambda: not session.busy)
        assert [backend.calls.count(turn.text) for turn in session.turns] == [1, 1]
        assert session.turns[1].wording.text == "de: TWO" and session.drafter.shown is None


@in_event_loop
async def test_a_stale_draft_delays_no_turn_and_is_never_shown():
    with talking() as (session, backend):
        shown = []
        session.on_change = lambda: shown.append(session.drafter.shown)
        gate = backend.hold("sta")
        session.type("sta")
        await until(lambda: "sta" in backend.calls)
        session.type("stal")
        await asyncio.sleep(0.15)  # long enough to be queued behind the first
        session.send("stale")
        await until(lambda: session.turns[0].wording)
        gate.set()
        session.type("next")
        await until(lambda: not session.busy)
        assert {draft.text for draft in shown if draft} == {"next"} and "stal" not in backend.calls


@in_event_loop
async def test_a_slow_turn_keeps_its_place_and_a_flip_overrules_work_under_way():
    with talking() as (session, backend):
        gate = backend.hold("slow")
        session.send("slow")
        session.send("quick")
        await until(lambda: "slow" in backend.calls)
        session.flip(0)
        gate.set()
        await until(lambda: not session.busy)
        assert [turn.wording.text for turn in session.turns] == ["en: SLOW", "de: QUICK"]


@in_event_loop
async def test_turns_saved_unfinished_are_finished_on_opening():
    unchecked = Turn(text="two", speaker="en", wording=Wording(text="zwei", score=-0.1))
    with talking([Turn(text="one", speaker="de", flipped=True), unchecked]) as (session, _):
        session.start()
        await until(lambda: not session.busy)
        assert (session.turns[0].wording.text, session.turns[1].wording.back) == ("en: ONE", "en: ZWEI")
        assert not session.unsaved


@in_event_loop
async def test_a_failed_back_translation_keeps_the_turn_and_marks_it():
    with talking() as (session, backend):
        backend.broken.add("de: ONE")
        session.send("one")
        await until(lambda: not session.busy)
        wording = session.turns[0].wording
        assert wording.text == "de: ONE" and wording.doubtful and "damaged" in wording.problems[0]
