import asyncio
import functools
import sys
import threading

import pytest

from spatialkit.agents.naming import parse_agent
from spatialkit.core.agent import FatalServiceError, ServiceError
from tests.support.asking import ask, ask_all, history, opening, picture, request


def plain(messages):
    return messages[-1]["content"]


async def awaited(messages):
    await asyncio.sleep(0)
    return plain(messages)


class Awaited:
    async def __call__(self, messages):
        return plain(messages)


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (plain, "plain"),
        (awaited, "awaited"),
        (functools.partial(awaited), "awaited"),
        (Awaited(), "Awaited"),
        (lambda messages: awaited(messages), "lambda"),
    ],
)
def test_any_kind_of_callable_answers(function, name):
    reply = ask(function, history(2))
    assert (reply.text, reply.usage, reply.cost_usd) == ("view 1", None, None)
    assert parse_agent(function).name == name


def test_it_gets_openai_style_messages_through_its_window():
    shown = []
    ask({"name": lambda messages: shown.extend(messages) or "", "image_window": 3}, history(2, True))
    assert [message["role"] for message in shown] == ["user", "assistant"] * 2 + ["user"]
    assert isinstance(shown[2]["content"], str)
    assert shown[4]["content"] == [
        {"type": "text", "text": "view 1"},
        {"type": "image_url", "image_url": {"url": picture(1).data_url()}},
    ]


def test_it_cannot_change_the_history():
    def meddler(messages):
        messages[0]["content"] += "!"
        return plain(messages)

    replies = ask_all({"name": meddler, "concurrency": 1}, [request(opening("hello"))] * 2)
    assert [reply.text for reply in replies] == ["hello!"] * 2


def test_blocking_calls_run_side_by_side_in_threads_that_do_not_hold_up_an_exit():
    barrier = threading.Barrier(3, timeout=60)

    def blocking(messages):
        barrier.wait()
        return str(threading.current_thread().daemon)

    assert [reply.text for reply in ask_all(blocking, [request()] * 3)] == ["True"] * 3


def test_token_counts_beside_the_text_are_priced():
    price = {"input": 1, "cache_read": 0, "cache_write": 0, "output": 10}
    reply = ask({"name": lambda messages: ("ok", {"input_tokens": 300, "output_tokens": 20}), "price": price})
    assert (reply.text, reply.usage.input_tokens, reply.cost_usd) == ("ok", 300, 500 / 1e6)


@pytest.mark.parametrize("counts", [{}, {"prompt_tokens": 3}, {"input_tokens": -1}, {"input_tokens": "3"}])
def test_malformed_token_counts_stop_the_sweep(counts):
    with pytest.raises(FatalServiceError, match="under any of these names: input_tokens"):
        ask(lambda messages: ("ok", counts))


async def exits_async(messages):
    sys.exit(3)


@pytest.mark.parametrize("function", [lambda messages: sys.exit(3), exits_async])
def test_an_exit_stops_the_sweep_in_order(function):
    with pytest.raises(FatalServiceError, match="raised SystemExit"):
        ask(function)


@pytest.mark.parametrize("error", [KeyError("lamp"), StopIteration(), FatalServiceError("no credit")])
def test_an_exception_is_reported_with_its_place_and_not_retried(error):
    calls = []

    def broken(messages):
        calls.append(messages)
        raise error

    where = rf"broken raised {type(error).__name__}: .*\(.*test_callables.py, line \d+\)"
    with pytest.raises(ServiceError, match=where) as caught:
        ask(broken)
    assert isinstance(caught.value, FatalServiceError) == isinstance(error, FatalServiceError)
    assert len(calls) == 1


def test_an_async_exception_is_reported_too():
    async def broken(messages):
        return 1 / 0

    with pytest.raises(ServiceError, match="broken raised ZeroDivisionError"):
        ask(broken)


def test_a_task_of_its_own_that_was_cancelled_is_an_error():
    async def broken(messages):
        (task := asyncio.create_task(asyncio.sleep(9))).cancel()
        await task

    with pytest.raises(ServiceError, match="broken raised CancelledError"):
        ask(broken)


def test_a_long_message_keeps_its_place():
    with pytest.raises(ServiceError, match=r"^.{,1005}$") as caught:
        ask(lambda messages: {}["lamp " * 999])
    assert "test_callables.py, line" in str(caught.value)


def test_a_forgotten_return_is_an_error_and_not_a_wrong_answer():
    with pytest.raises(ServiceError, match="returned NoneType, and not text"):
        ask(lambda messages: None)


def test_its_text_can_always_be_saved():
    assert ask(lambda messages: "half \ud83e").text == "half \ufffd"
