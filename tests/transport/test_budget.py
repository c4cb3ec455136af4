"""Whom the budget refuses, and what it counts of a reply."""

from contextlib import ExitStack

import pytest

from _soma.transport.budget import FREE_BYTES, Budget, RequestMemory

MIB = 1 << 20


def refused(memories):
    return [at for at, memory in enumerate(memories) if memory.refusal]


def test_of_many_replies_that_grow_together_only_as_many_are_refused_as_must_be():
    budget = Budget(10 * MIB)
    memories = [RequestMemory(budget) for _ in range(30)]
    with ExitStack() as stack:
        replies = [stack.enter_context(memory.reading()) for memory in memories]
        for _ in range((MIB + FREE_BYTES) // 4096):
            for reply in replies:
                reply.add(4096)
    assert len(refused(memories)) == 20
    for memory in memories:
        memory.release()
    assert budget.held == 0


def test_the_largest_reply_makes_room_for_the_others():
    budget = Budget(4 * MIB)
    memories = [RequestMemory(budget) for _ in range(3)]
    with memories[0].reading() as first, memories[1].reading() as hog, memories[2].reading() as last:
        first.add(MIB)
        hog.add(3 * MIB)
        last.add(MIB)
    assert refused(memories) == [1]


def test_a_request_that_is_still_arriving_never_ends_one_that_is_being_answered():
    budget = Budget(4 * MIB)
    answered, arriving = RequestMemory(budget), RequestMemory(budget)
    with answered.reading() as reply:
        reply.add(4 * MIB)
        arriving.hold(MIB)
    assert refused([answered, arriving]) == [1]


def test_an_unread_answer_stays_counted_past_the_limit():
    budget = Budget(MIB)
    RequestMemory(budget).count(2 * MIB + FREE_BYTES)
    assert budget.held == 2 * MIB


def test_a_reply_that_failed_is_no_longer_counted():
    memory = RequestMemory(budget := Budget(MIB))
    with pytest.raises(EOFError), memory.reading() as reply:
        reply.add(MIB)
        raise EOFError
    assert (budget.held, budget.released) == (0, 0)
    memory.release()
    assert budget.released == MIB - FREE_BYTES


@pytest.mark.parametrize(("kept", "fits"), [(10, True), (4000, False)])
def test_a_reply_counts_for_what_is_kept_of_it(kept, fits):
    memory, keeper = RequestMemory(Budget(MIB)), [b""]
    with memory.reading() as reply:
        for _ in range(1000):
            reply.add(4096, keeper)
            keeper.append(bytes(kept))
    assert (memory.refusal is None) == fits
