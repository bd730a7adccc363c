"""Signs that a local server cut a request or a reply and did not say so."""

from spatialkit.agents.models.spec import ModelSpec
from spatialkit.core.messages import Message, Usage
from spatialkit.core.parsing import without_reasoning

# Both are well below what any model uses, so that a whole history is never taken for a cut one.
_CHARS_A_TOKEN = 6
_PIXELS_A_TOKEN, _MOST_TOKENS_AN_IMAGE = 1024, 64
_SHORTEST_CONTEXT = 1000


def filled_the_cap(usage: Usage | None, spec: ModelSpec) -> bool:
    """Under Responses, llama.cpp and `transformers serve` call a reply complete that they cut at the cap."""
    if usage is None or (spec.provider.is_hosted and spec.at_own_address):
        return False
    return usage.output_tokens + usage.reasoning_tokens == spec.options.max_tokens


def input_was_cut(usage: Usage | None, messages: list[Message]) -> bool:
    """Whether the server read no more than for an earlier part of this history, or too little for it."""
    if usage is None:
        return False
    earlier = max(message.prompt_tokens or 0 for message in messages)
    return usage.prompt_tokens <= earlier or (
        _SHORTEST_CONTEXT <= usage.prompt_tokens < sum(map(_fewest_tokens, messages))
    )


def _fewest_tokens(message: Message) -> float:
    sizes = (image.size() for image in message.images)
    images = sum(min(width * height / _PIXELS_A_TOKEN, _MOST_TOKENS_AN_IMAGE) for width, height in sizes)
    return len(without_reasoning(message.text)) / _CHARS_A_TOKEN + images
