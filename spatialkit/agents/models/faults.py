"""What a service's error means: try again, give up on the episode, or stop the sweep.

The SDKs' own retries are off. There are four outcomes:
    retry: A rate limit, a 5xx, a timeout, a broken connection or stream, HTML in place of JSON, or an empty
        reply with no output tokens. `Retry-After` is obeyed up to 300 seconds.
    end the episode: The retries run out, the context overflows, the request is too large or has too many
        images, a filter rejects the prompt, or the response passes 100 MB.
    stop the sweep: A bad key, an unknown model, no funds, a daily quota, a setting or image that the model
        rejects, or a server that cannot be reached in the first three attempts.
    retry, then stop: A 401, 402, 403, 404 or redirect that names no cause, after a good reply.
"""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

Scope = Literal["attempt", "episode", "sweep"]
NO_IMAGES = "the model does not take images"

# Services disagree on status codes (no funds can be a 400, a 402 or a 429), so the body is read first.
_NO_FUNDS = re.compile(
    r"insufficient[_ ](balance|credits|funds)|credit[_ ]balance|spend_limit_|billing_(error|not_active)"
    r"|specified (\w+ )?api usage limits|credits? (are|is) depleted|spend(ing)? cap"
)
_DAILY_QUOTA = re.compile(r"quota.{0,600}per_?day|daily quota|models-per-day")
_MAYBE_NO_FUNDS = re.compile(r"insufficient[_ ]quota")  # some services say so of a limit for each minute
_IN_FLIGHT_BUDGET = "in_flight_budget"  # OpenRouter's 402, until the calls in flight have ended
_RETRY_DELAY = re.compile(r'"retrydelay": "(\d+(?:\.\d+)?)s"')  # Gemini's
_OVERFLOW = re.compile(
    r"context_length_exceeded|prompt is too long|maximum (context|model) length|exceed_context_size"
    r"|exceeds? (the )?(available |model's )?context (window|size|limit)|context size has been exceeded"
    r"|input token count.{0,40}exceeds|tokens, but the model takes at most"
)
_TOO_LARGE = re.compile(r"request[_ ]too[_ ]large")
_TOO_MANY_IMAGES = re.compile(r"at most \d+ image|too many images|maximum number of images")
_NO_IMAGES = re.compile(  # llama.cpp sends it as a 500
    r"image input is not supported|not a multi-?modal model|that support image input"
    r"|unknown variant .image_url"
)
_LARGE_IMAGE = re.compile(r"oversized_image|image.{0,80}(exceeds?|too large).{0,80}(pixel|px|dimension|size)")
_NEEDS_RESPONSES = re.compile(r"use .?/v1/responses")
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt|bio_policy|policy_violation|flagged")
_BAD_KEY = re.compile(r"invalid_api_key|authentication_error|api key not valid|valid api key|api_key_invalid")
_UNKNOWN_MODEL = re.compile(r"model_not_found|not_found_error|not a valid model|model not exist|is pinned to")
_BAD_SETTING = re.compile(
    r"unsupported[_ ](parameter|value)|unknown[_ ]parameter|unrecognized request|extra inputs"
    r"|(not supported?|deprecated) (for|with|by|on) this model|does not support"
)
_INVALID = re.compile(r"invalid_request|bad_?request|_image|image_|data_residency")


class Fault(Exception):
    """The failure of one attempt at a call. `scope` is what the failure spoils."""

    status: int | None = None  # of the HTTP response, if that was an error

    def __init__(self, scope: Scope, cause: str, detail: str = "", retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.scope, self.cause, self.detail, self.retry_after = scope, cause, detail, retry_after


class Unreachable(Fault):
    """No connection could be made."""


class MaybeTransientError(Fault):
    """A fault that stops the sweep if it lasts. After good replies it may pass, so it is retried first."""


class FromProxy(MaybeTransientError):
    """A web page in place of the service's own error, which may pass even before any good reply."""


def overflow(detail: str) -> Fault:
    return Fault(
        "episode", "context overflow; shorten the episodes or set the agent's window or image_window", detail
    )


def cut_off() -> Fault:
    return Fault("attempt", "the reply ended early")


def service_fault(status: int, body: object, headers: Mapping[str, str] | None = None) -> Fault:
    """The meaning of an error body, which may have come with status 200."""
    headers = headers or {}
    error = body[0] if isinstance(body, list) and body else body  # Gemini wraps it in a list
    error = (error.get("error") or error) if isinstance(error, dict) else error
    text = error if isinstance(error, str) else json.dumps(error)
    fields = error if isinstance(error, dict) else {}
    if status == 200 and re.fullmatch(r"[45]\d\d", str(fields.get("code"))):
        status = int(fields["code"])
    detail = f"HTTP {status}: {fields.get('message') or fields.get('detail') or text}"
    text = text[:5000].lower()
    wait = _retry_after(headers, text)

    no_funds = "no funds left, or a spending limit was reached"
    if _IN_FLIGHT_BUDGET in text or (status == 402 and wait is not None):
        return Fault("attempt", "the calls in flight hold all of the credit", detail, wait)
    if _NO_FUNDS.search(text):
        return Fault("sweep", no_funds, detail)
    if status == 429 and _DAILY_QUOTA.search(text):
        return Fault("sweep", "the daily quota is used up", detail)
    if status == 402 or _MAYBE_NO_FUNDS.search(text):
        return MaybeTransientError("sweep", no_funds, detail, wait)
    if _OVERFLOW.search(text):
        return overflow(detail)
    if status == 413 or _TOO_LARGE.search(text):
        return Fault("episode", "the request is too large for this service or this account", detail)
    if _TOO_MANY_IMAGES.search(text):
        return Fault("episode", "too many images in one request; set the agent's image_window", detail)
    if _NO_IMAGES.search(text):
        return Fault("sweep", NO_IMAGES, detail)
    is_transient = status in (408, 409, 425, 429) or status >= 500
    if not is_transient:
        if status in (401, 403, 404, 405) and text.lstrip().startswith("<"):
            return FromProxy("sweep", "a proxy refused the request, or the address is wrong", detail, wait)
        if _LARGE_IMAGE.search(text):
            return Fault("sweep", "the images are too large for this model; lower image_size", detail)
        if _NEEDS_RESPONSES.search(text):
            return Fault("sweep", "the model takes these settings only with api: responses", detail)
        if _FILTERED.search(text):
            return Fault("episode", "the service's filter rejected the prompt", detail)
        if status in (401, 403) or _BAD_KEY.search(text):
            kind = Fault if _BAD_KEY.search(text) else MaybeTransientError
            return kind("sweep", "the key was rejected", detail, wait)
        if status in (404, 405) or _UNKNOWN_MODEL.search(text):
            kind = Fault if _UNKNOWN_MODEL.search(text) else MaybeTransientError
            cause = "unknown model, a wrong address, or a server that needs api: chat"
            return kind("sweep", cause, detail, wait)
        if 300 <= status < 400:
            return MaybeTransientError(
                "sweep", "the address redirects; give the final one as base_url", f"HTTP {status}"
            )
        if _BAD_SETTING.search(text):
            return Fault("sweep", "the model does not accept a setting or this kind of input", detail)
        is_transient = status == 200 and not _INVALID.search(text)
    advice = headers.get("x-should-retry")
    if advice == "true" or (is_transient and advice != "false"):
        cause = "rate limited" if status == 429 else "the service failed"
        return Fault("attempt", cause, detail, wait)
    return Fault("episode", "the request was rejected", detail)


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    if delay := _RETRY_DELAY.search(text):
        return float(delay[1])
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    try:
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
    except (ValueError, OverflowError):
        return None
    return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
