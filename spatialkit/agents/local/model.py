"""A checkpoint in transformers: loading it, turning messages into tokens, and writing a batch of replies."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers

from spatialkit.agents.history import chat_messages
from spatialkit.agents.local.calls import LocalCall, shared_length
from spatialkit.agents.local.spec import Checkpoint, folder_checkpoint
from spatialkit.agents.models.faults import overflow
from spatialkit.core.agent import ServiceError
from spatialkit.core.episode import Json
from spatialkit.core.messages import Reply, Usage

# The caches of these can be cut short and joined, unless their attention has a sliding window.
_PLAIN_CACHES = ("llama", "mistral", "qwen2", "qwen3", "smollm3")


class LocalModel:
    """A text or vision model, each part of which is loaded when it is first needed."""

    def __init__(self, checkpoint: Checkpoint, dtype: str | None) -> None:
        self._checkpoint, self._dtype = checkpoint, dtype
        self._last_read: tuple[list[int], Any] | None = None  # a prompt, with its cache

    def _read(self, kind: Any, **options: Any) -> Any:
        checkpoint = self._checkpoint
        revision = None if checkpoint.is_folder else checkpoint.revision
        part = kind.from_pretrained(checkpoint.place, revision=revision, trust_remote_code=False, **options)
        if checkpoint.is_folder and folder_checkpoint(Path(checkpoint.place)) != checkpoint:
            raise OSError("the folder has changed since the sweep began")
        return part

    @cached_property
    def _config(self) -> Any:
        return self._read(transformers.AutoConfig)

    @cached_property
    def _sees(self) -> bool:
        return type(self._config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING

    @cached_property
    def _context(self) -> int:
        return getattr(self._config.get_text_config(), "max_position_embeddings", None) or 2**31

    @cached_property
    def _processor(self) -> Any:
        return self._read(transformers.AutoProcessor if self._sees else transformers.AutoTokenizer)

    @property
    def _tokenizer(self) -> Any:
        return self._processor.tokenizer if self._sees else self._processor

    @cached_property
    def _network(self) -> Any:
        network, report = self._read(
            transformers.AutoModelForImageTextToText if self._sees else transformers.AutoModelForCausalLM,
            # Many CPUs are very slow in 16 bits, in which a reply may also depend on its batch.
            dtype=self._dtype or ("auto" if torch.accelerator.is_available() else "float32"),
            device_map="auto",
            use_safetensors=True,  # the other format is a pickle
            attn_implementation=None,  # a checkpoint could name code on the Hub here
            output_loading_info=True,
        )
        if report["missing_keys"]:  # transformers would fill them at random
            raise OSError(f"the checkpoint lacks weights, such as {min(report['missing_keys'])}")
        ends = network.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id}
        network.generation_config = transformers.GenerationConfig()  # no penalties or sampling of its own
        return network

    def load(self) -> Any:
        return self._network

    def encode(self, call: LocalCall) -> None:
        """Give the call its prompt's tokens, or end it with the reason why the model cannot take it."""
        if not self._processor.chat_template:
            call.fail("has no chat template. Use a model that is tuned to chat, such as an Instruct.")
        elif call.has_images and not self._sees:
            call.fail("is a text model, and was sent pictures. Use a vision model, or a text world.")
        else:
            call.prompt = self._inputs([call])["input_ids"][0].tolist()
        if len(call.prompt) >= self._context:
            sizes = f"The prompt has {len(call.prompt):,} tokens, and the context {self._context:,}."
            call.end(ServiceError(f"{call.spec.name}: {overflow(sizes).cause}. {sizes}"))

    def _inputs(self, batch: list[LocalCall]) -> Any:
        settings = batch[0].settings
        options: Json = {"add_generation_prompt": True, "tokenize": True, "return_dict": True}
        if self._sees:
            padding = {"padding": True, "padding_side": "left"}
            options["processor_kwargs"] = (settings.processor_kwargs or {}) | padding
        return self._processor.apply_chat_template(
            list(map(self._chat, batch)),
            return_tensors="pt",
            **options,
            **(settings.chat_template_kwargs or {}),
        )

    def _chat(self, call: LocalCall) -> list[Json]:
        chat = chat_messages(call.messages)
        for message in chat:
            if self._sees and isinstance(message["content"], str):
                # In an earlier reply, this token would stand for a picture that is not there.
                text = message["content"].replace(str(getattr(self._processor, "image_token", "")), "")
                message["content"] = [{"type": "text", "text": text}]
        return chat

    def _text_inputs(self, batch: list[LocalCall]) -> Json | None:
        """The padded prompts, already read if the model's cache allows. None if the batch is dropped."""
        rows = [call.tokens for call in batch]
        width = max(map(len, rows))
        inputs = {
            "input_ids": self._tensor([[0] * (width - len(row)) + row for row in rows]),
            "attention_mask": self._tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows]),
        }
        cache = transformers.DynamicCache(config=self._config)
        if self._config.model_type not in _PLAIN_CACHES or any(cache.is_sliding):
            return inputs
        read = {}
        for call in sorted(batch, key=lambda each: each.tokens):  # so each follows the one most like it
            if all(each.result.done() for each in batch):
                return None
            read[call] = self._keys_and_values(call.tokens[:-1])
        for layer in range(len(cache.layers)):
            keys, values = zip(*(read[call][layer] for call in batch), strict=True)
            cache.update(_joined(keys, width - 1), _joined(values, width - 1), layer)
        return inputs | {"cache": cache}

    def _keys_and_values(self, tokens: list[int]) -> list[tuple[Any, Any]]:
        """Read a prompt, all but the beginning that it shares with the last one. Gives each layer's state."""
        last, cache = self._last_read or ([], transformers.DynamicCache(config=self._config))
        self._last_read = None  # in case this fails half way
        known = shared_length(last, tokens)
        cache.crop(known - len(last))
        if known < len(tokens):
            self._network(self._tensor([tokens[known:]]), cache=cache, logits_to_keep=1)
        self._last_read = tokens, cache
        return [(layer.keys, layer.values) for layer in cache.layers]

    def _tensor(self, rows: list[Any]) -> Any:
        return torch.tensor(rows, device=self._network.device)

    def generate(self, batch: list[LocalCall], should_break_up: Callable[[], bool]) -> None:
        """Write on until every call has ended or `should_break_up`. Each reply is handed over as it ends."""

        def choose(tokens: Any, scores: Any) -> Any:
            for call, row in zip(batch, scores, strict=True):
                if call.settings.temperature:
                    row[_sample(row, call)] = torch.inf
            return scores

        def is_over(tokens: Any, scores: Any, **unused: Any) -> Any:
            for call, token in zip(batch, tokens[:, -1].tolist(), strict=True):
                if not call.result.done():
                    self._append(call, token)
            return self._tensor([all(call.result.done() for call in batch) or should_break_up()] * len(batch))

        with torch.inference_mode():
            room = self._context
            if batch[0].has_images:
                inputs = self._inputs(batch).to(self._network.device, self._network.dtype)
            elif inputs := self._text_inputs(batch):
                room -= inputs["input_ids"].shape[1]
            else:
                return
            self._network.generate(
                **inputs,
                max_new_tokens=min(room, max(call.settings.max_tokens for call in batch)),
                logits_processor=transformers.LogitsProcessorList([choose]),
                stopping_criteria=transformers.StoppingCriteriaList([is_over]),
            )

    def _append(self, call: LocalCall, token: int) -> None:
        call.written.append(token)
        is_whole = token in self._ends
        if is_whole or len(call.written) >= min(call.settings.max_tokens, self._context - len(call.prompt)):
            # Special tokens stay, since some mark where reasoning ends.
            text = self._tokenizer.decode(call.written[:-1] if is_whole else call.written)
            usage = Usage(input_tokens=len(call.prompt), output_tokens=len(call.written))
            reply = Reply(
                text,
                "stop" if is_whole else "truncated",
                usage=usage,
                cost_usd=call.spec.cost(usage),
                seconds=time.monotonic() - call.began,
            )
            call.end(reply)


def _joined(states: tuple[Any, ...], width: int) -> Any:
    """The cached keys or values of several prompts as one batch, padded on the left."""
    return torch.cat([torch.nn.functional.pad(each, (0, 0, width - each.shape[2], 0)) for each in states])


def _sample(scores: Any, call: LocalCall) -> Any:
    """A token by the call's own settings and seed, so that the rest of the batch has no bearing on it."""
    scores = scores[None] / call.settings.temperature
    if call.settings.top_p:
        scores = transformers.TopPLogitsWarper(call.settings.top_p)(None, scores)
    generator = torch.Generator(scores.device).manual_seed(call.seed + len(call.written))
    return torch.multinomial(scores[0].softmax(-1), 1, generator=generator)
