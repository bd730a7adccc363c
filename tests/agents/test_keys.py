"""Where a key goes, and where it must not."""

import json
import pickle
import traceback

import pytest

from spatialkit.agents.keys import redact
from spatialkit.agents.naming import parse_agent
from spatialkit.core.agent import FatalServiceError, ServiceError
from spatialkit.core.errors import InputError
from spatialkit.doctor import doctor
from tests.support.asking import ask
from tests.support.server import ModelServer, Raw

KEY = "made-up-credential-0123"


def full_report(error):
    """What a debugger or a verbose traceback would show of our own frames."""
    error = error.with_traceback(error.__traceback__.tb_next)
    return "".join(traceback.TracebackException.from_exception(error, capture_locals=True).format())


@pytest.mark.parametrize(("prefix", "variable"), [("openai", "OPENAI"), ("anthropic", "ANTHROPIC")])
def test_a_key_goes_to_its_provider_and_is_not_kept(server, monkeypatch, prefix, variable):
    monkeypatch.setenv(f"{variable}_BASE_URL", server.url)
    monkeypatch.setenv(f"{variable}_API_KEY", f" {KEY}\n")
    ask(f"{prefix}/test")
    assert server.seen[0].headers["authorization"] == f"Bearer {KEY}"
    spec = parse_agent(f"{prefix}/test")
    assert KEY not in f"{spec} {spec.settings} {pickle.dumps(spec)}"


def test_nothing_of_a_provider_s_account_goes_to_another_address(server, monkeypatch, prefix):
    for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "CUSTOM_HEADERS"):
        for vendor in ("OPENAI", "ANTHROPIC"):
            custom = f"X-Team: {KEY}\nAuthorization: Bearer {KEY}\nX-Api-Key: {KEY}"
            monkeypatch.setenv(f"{vendor}_{name}", custom if name == "CUSTOM_HEADERS" else KEY)
    ask(server.agent(prefix))
    assert KEY not in json.dumps(server.seen[0].headers)


@pytest.mark.parametrize(
    ("prefix", "variable", "path"),
    [("azure", "AZURE_OPENAI_API_KEY", "/openai/v1"), ("vllm", "VLLM_API_KEY", "")],
)
def test_a_service_with_no_fixed_address_gets_its_key_at_base_url(
    server, monkeypatch, prefix, variable, path
):
    monkeypatch.setenv(variable, KEY)
    ask(server.agent(prefix, base_url=server.url.removesuffix("v1")))
    assert server.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert server.seen[0].path == f"{path}/chat/completions"


def test_a_redirect_is_not_followed(server, prefix):
    with ModelServer() as elsewhere:
        server.reply = lambda messages: Raw("", 307, {"location": f"{elsewhere.url}/chat/completions"})
        with pytest.raises(FatalServiceError, match="redirects"):
            ask(server.agent(prefix))
    assert not elsewhere.calls


def test_a_key_that_the_server_repeats_is_in_no_traceback(server, monkeypatch, prefix):
    monkeypatch.setenv("LAB_ACCESS", KEY)
    server.fault = "bad key"
    with pytest.raises(FatalServiceError, match=r"key from LAB_ACCESS.*\[key\]") as caught:
        ask(server.agent(prefix, api_key_env="LAB_ACCESS"))
    assert KEY in json.dumps(server.seen[0].headers)
    assert KEY not in full_report(caught.value)
    assert caught.value.__context__ is None


def test_a_key_in_a_callable_s_error_is_in_no_traceback(monkeypatch):
    monkeypatch.setenv("LAB_TOKEN", KEY)

    def leaky(messages):
        raise RuntimeError(f"rejected {KEY}")

    with pytest.raises(ServiceError, match=r"rejected \[key\]") as caught:
        ask(leaky)
    assert KEY not in full_report(caught.value)


@pytest.mark.parametrize(
    "settings",
    [
        {"api_key": KEY},
        {"api_key_env": KEY},
        {"extra_body": {"api_key": KEY}},
        {"base_url": f"http://me:{KEY}@127.0.0.1/v1"},
        {"base_url": f"http://127.0.0.1/v1?key={KEY}"},
    ],
)
def test_a_key_given_as_a_setting_is_refused_and_not_repeated(settings):
    with pytest.raises(InputError) as caught:
        parse_agent({"name": "openai/test", **settings})
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_a_missing_or_mistyped_key_is_found_before_any_call(monkeypatch, capsys):
    spec = parse_agent("gemini/test")
    with pytest.raises(InputError, match="needs a key in the environment variable GEMINI_API_KEY"):
        spec.check()
    monkeypatch.setattr("spatialkit.doctor.suite_names", list)
    assert doctor() and "Set GEMINI_API_KEY to use gemini/" in capsys.readouterr().out
    monkeypatch.setenv("GEMINI_API_KEY", f"“{KEY}”")
    with pytest.raises(InputError, match="outside ASCII"):
        spec.check()


def test_what_looks_like_a_key_is_hidden_and_plain_words_are_not(monkeypatch):
    monkeypatch.setenv("LAB_API_KEY", "none")
    assert redact("none of sk-proj-abc***xyz, Bearer abcdefghij") == "none of [key], Bearer [key]"
    assert redact("the task-specific desk-lamp-shade") == "the task-specific desk-lamp-shade"
