"""Multi-turn GRPO in TRL, on whole episodes of any suite, with their pictures."""

import json
import warnings
from dataclasses import dataclass, field
from typing import Any

import spatialkit as sk
from spatialkit.adapters import needs
from spatialkit.extend import Json, Rollout, plan_episodes

with needs("trl"):
    from trl import GRPOTrainer  # noqa: I001  (first, so that it is the one reported missing)
    from datasets import Dataset
    from transformers.image_utils import load_image

_REPLY = "REPLY_ENDS_HERE"


def episodes(suite: str, seeds: object = None, **options: Any) -> Dataset:
    """A data set for `EpisodeTrainer`, with a row for each episode. By default it has training seeds."""
    planned = plan_episodes(suite, seeds, options, training=True)
    return Dataset.from_list(
        [{"prompt": [{"role": "user", "content": json.dumps(each)}]} for each in planned]
    )


def episode_score(score: list[float | None], **other_columns: Any) -> list[float | None]:
    """The default reward, which is each episode's score."""
    return score


@dataclass
class _Game:
    """An episode as one sequence of tokens. Replies stay as they were sampled."""

    episode: Rollout
    tokens: list[int] = field(default_factory=list)
    is_own: list[int] = field(default_factory=list)  # 1 for each token that the model wrote
    logprobs: list[float] = field(default_factory=list)
    images: list[Any] = field(default_factory=list)
    infos: list[Json] = field(default_factory=list)

    def add(self, tokens: list[int], is_own: bool, logprobs: list[float] | None = None) -> None:
        self.tokens += tokens
        self.is_own += [int(is_own)] * len(tokens)
        self.logprobs += logprobs or [0.0] * len(tokens)


class EpisodeTrainer(GRPOTrainer):  # type: ignore[misc]
    """A `GRPOTrainer` that plays each row of `episodes` as one conversation, and trains on the replies.

    `max_completion_length` is the cap of each reply. A reward function is also given `score`, and as `infos`
    the `info` of each reply. TRL's `rollout_func` has no way to hand back pictures, hence the subclass.
    """

    def __init__(self, model: Any, reward_funcs: Any = episode_score, *more: Any, **named: Any) -> None:
        super().__init__(model, reward_funcs, *more, rollout_func=self._play, **named)

    def _generate(self, prompts: list[Any]) -> tuple[Any, ...]:
        *generated, columns, _ = super()._generate(prompts)
        images = columns.pop("images")
        return *generated, columns, images if any(images) else None

    def _play(self, prompts: list[Any], trainer: GRPOTrainer) -> Json:
        planned = [json.loads(prompt[0]["content"]) for prompt in prompts]
        games = [_Game(sk.rollout(suite, seed, linear=True, **options)) for suite, seed, options in planned]
        while playing := [game for game in games if self._ask(game)]:
            images = [game.images for game in playing]
            replies, logprobs, _ = self._generate_single_turn(
                [game.tokens for game in playing], images if any(images) else None, 1
            )
            for game, tokens, own in zip(playing, replies, logprobs or [None] * len(replies), strict=True):
                game.add(tokens, True, own)
                is_whole = tokens[-1] in self.eos_token_ids
                # Special tokens stay, since some mark where reasoning ends.
                text = self.processing_class.decode(tokens[:-1] if is_whole else tokens)
                game.episode.reply(text, truncated=not is_whole)
                game.infos.append(game.episode.info | {"truncated": not is_whole})
        split = [(game, game.is_own.index(1)) for game in games]
        return {
            "prompt_ids": [game.tokens[:start] for game, start in split],
            "completion_ids": [game.tokens[start:] for game, start in split],
            "env_mask": [game.is_own[start:] for game, start in split],
            "logprobs": [game.logprobs[start:] for game, start in split] if self.use_vllm else None,
            "images": [game.images for game in games],
            "score": [game.episode.score for game in games],
            "infos": [game.infos for game in games],
        }

    def _ask(self, game: _Game) -> bool:
        """Add the next request to a game's tokens, and say whether there is one."""
        if game.episode.done:
            return False
        messages = game.episode.messages
        if game.tokens:  # a made-up exchange shows what the template puts between a reply and a request
            opening = [{"role": "user", "content": "Begin."}, {"role": "assistant", "content": _REPLY}]
            messages = [*opening, messages[-1]]
        tokens, images = self._encode(messages)
        if game.tokens and {game.tokens[-1], tokens[0]} <= {*self.eos_token_ids}:
            tokens = tokens[1:]  # the model has written the end of its turn itself
        context = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        if context and len(game.tokens) + len(tokens) + self.max_completion_length > context:
            fault = f"An episode does not fit in the model's context of {context:,} tokens"
            if not game.tokens:
                raise sk.InputError(f"{fault}. Choose smaller scenes, or lower max_completion_length.")
            warnings.warn(f"{fault}, so its last requests count as unanswered.", stacklevel=1)
            while not game.episode.done:
                game.episode.reply("", truncated=True)
            return False
        game.add(tokens, False)
        game.images += images
        return True

    def _encode(self, messages: list[Json]) -> tuple[list[int], list[Any]]:
        """The tokens and the pictures of these messages, from the end of any made-up reply on."""
        processor, images = self.processing_class, []
        for message in messages:
            if isinstance(message["content"], list) and not self._is_vlm:
                raise sk.InputError("These episodes have pictures. Use a vision model, or a text world.")
            if self._is_vlm and isinstance(message["content"], str):
                message["content"] = [{"type": "text", "text": message["content"]}]
            for part in message["content"] if self._is_vlm else ():
                if part["type"] == "image_url":
                    images.append(load_image(part.pop("image_url")["url"]))
                    part["type"] = "image"
        template = {"chat_template": self.chat_template, **self.chat_template_kwargs}
        text = processor.apply_chat_template(messages, tokenize=False, add_generation_prompt=True, **template)
        pictures = {"images": [images]} if images else {}
        encoded = processor(text=[text.split(_REPLY, 1)[-1]], add_special_tokens=False, **pictures)
        return list(map(int, encoded["input_ids"][0])), images
