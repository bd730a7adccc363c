"""Agents and prices as users write them."""

import re
from pathlib import Path

import pytest

from spatialkit.agents.naming import parse_agent
from spatialkit.agents.prices import PRICES_VARIABLE, Price, read_prices
from spatialkit.core.errors import InputError
from spatialkit.core.messages import Usage

PRICES = "openai/a:\n  input: 2\n  cache_read: 0.5\n  cache_write: 3\n  output: 10\nvllm/b: 0\n"
PRICE = Price(input=2, cache_read=0.5, cache_write=3, output=10)


def test_a_model_s_own_name_is_kept_as_written():
    spec = parse_agent({"Name": " OpenRouter/Meta/Llama-X:free ", "label": "llama", "Effort": "Low"})
    assert (spec.model, spec.label) == ("Meta/Llama-X:free", "llama")
    assert spec.recorded == {"name": "openrouter/Meta/Llama-X:free", "effort": "low"}


def test_a_resume_may_change_the_connection_but_not_what_changes_replies():
    connection = {"timeout": 5, "retries": 1, "concurrency": 2, "price": 0, "cache": "off", "stream": False}
    plain = parse_agent("openai/a").recorded
    assert parse_agent({"name": "openai/a", **connection}).recorded == plain
    for setting in ({"temperature": 0}, {"window": 3}, {"max_tokens": 9}, {"extra_body": {"seed": 1}}):
        assert parse_agent({"name": "openai/a", **setting}).recorded != plain


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("opnai/a", "Did you mean 'openai'?"),
        ("openai/", "needs a model's name"),
        ("compatible/a", "needs base_url"),
        ("azure/a", "AZURE_OPENAI_ENDPOINT"),
        (7, "an agent is a name, a callable, or a dict"),
        ({"model": "openai/a"}, 'under "name"'),
        ({"name": "openai/a", "label": ""}, "label: needs some text"),
        ({"name": "openai/a", "temprature": 0}, "Did you mean 'temperature'?"),
        ({"name": "openai/a", "effort": "hihg"}, "Did you mean 'high'?"),
        ({"name": "openai/a", "max_tokens": 0}, "max_tokens: Input should be greater than 0"),
        ({"name": "openai/a", "base_url": "localhost:8000"}, "base_url: needs an address such as"),
        ({"name": "openai/a", "extra_body": {"model": "b"}}, "cannot set 'model'"),
        ({"name": "anthropic/a", "effort": "minimal"}, 'has no "minimal"'),
        ({"name": "deepseek/a", "temperature": 0}, "ignores temperature"),
        ({"name": "anthropic/a", "effort": "high", "temperature": 0}, "set thinking to false"),
        ({"name": "openai/a", "thinking": False}, "only the Messages API has it"),
        ({"name": len, "temperature": 0}, "unknown field 'temperature'"),
    ],
)
def test_a_bad_agent_is_refused_with_the_cause(given, message):
    with pytest.raises(InputError, match=f"^trial.yaml: .*{re.escape(message)}"):
        parse_agent(given, "trial.yaml")


def test_each_kind_of_token_has_its_price_and_reasoning_is_output():
    assert PRICE.cost(Usage(1_000_000, 2_000_000, 3_000_000, 4_000_000, 5_000_000)) == 2 + 1 + 9 + 90


def test_no_price_is_built_in():
    assert read_prices(Path(__file__).parents[2] / "data" / "prices.yaml") == {}
    spec = parse_agent("openai/gpt-5.2")
    assert spec.cost(Usage(1000)) is None
    with pytest.raises(InputError, match=r"max_cost needs a price for openai/gpt-5\.2"):
        spec.check_cap()


def test_a_callable_counts_as_free_only_when_told():
    with pytest.raises(InputError, match="cannot count what the callable"):
        parse_agent(len).check_cap()
    assert parse_agent({"name": len, "price": 0}).cost(None) == 0


def test_a_price_comes_from_the_agent_then_the_variable_then_the_folder(monkeypatch):
    Path("prices.yaml").write_text(PRICES)
    assert parse_agent("OpenAI/A").price == PRICE
    assert parse_agent("openai/a-mini").price is None
    assert parse_agent({"name": "openai/a", "price": 0}).cost(Usage(9)) == 0
    monkeypatch.setenv(PRICES_VARIABLE, "mes tarifs é.yaml")
    with pytest.raises(InputError, match=r"mes tarifs é\.yaml: cannot be read"):
        parse_agent("openai/a")
    Path("mes tarifs é.yaml").write_text(PRICES.replace("10", "20"))
    assert parse_agent("openai/a").price.output == 20


@pytest.mark.parametrize(
    "saved",
    [
        PRICES.encode("utf-8-sig"),
        PRICES.encode("utf-16"),
        PRICES.replace("\n", "\r\n").encode(),
        PRICES.upper().encode(),
        PRICES.replace("0.5", "5e-1").replace("10", '"10.00"').replace("b: 0", "b: 0.00").encode(),
        PRICES.replace("10", "010").encode(),
    ],
)
def test_price_files_as_people_save_them(saved):
    Path("prices.yaml").write_bytes(saved)
    prices = read_prices(Path("prices.yaml"))
    assert (prices["openai/a"], prices["vllm/b"].cost(None)) == (PRICE, 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PRICES + "vllm/b: 0", "given twice"),
        (PRICES + "VLLM/B: 0", "given twice"),
        (PRICES.replace("  output", "  input: 9\n  output"), "given twice"),
        (PRICES.replace("  output", "\toutput"), "line 5"),
        (PRICES.replace("0.5", "0,5"), "openai/a: cache_read"),
        (PRICES.replace("0.5", "-1"), "openai/a: cache_read"),
        (PRICES.replace("0.5", ".nan"), "openai/a: cache_read"),
        (PRICES.replace("output", "ouput"), "Did you mean 'output'?"),
        ("openai/a: {input: 1, output: 2}", "needs cache_read and cache_write too"),
        ("openai/a: {input: 2e-6, cache_read: 0, cache_write: 0, output: 1e-5}", "a million tokens"),
        ("openai/a:", "openai/a: needs names with values"),
        ("gpt-5.2: 0", "not a model's name"),
        ("- openai/a", "needs a model's name"),
    ],
)
def test_a_bad_price_file_is_refused_with_the_cause(text, message):
    Path("prices.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"^prices\.yaml: .*{re.escape(message)}"):
        parse_agent("openai/a")


def test_the_cache_of_an_hour_is_written_at_twice_the_input_price():
    price = {"input": 2, "cache_read": 0.2, "cache_write": 2.5, "output": 10}
    agents = [parse_agent({"name": "anthropic/a", "price": price, "cache": each}) for each in ("5m", "1h")]
    assert [agent.cost(Usage(cache_write_tokens=10**6)) for agent in agents] == [2.5, 4]
