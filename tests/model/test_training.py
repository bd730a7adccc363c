"""The examples of docs/training.md run as written, through real TRL on small open models."""

import json
import re
import shlex
from itertools import islice
from pathlib import Path
from statistics import mean

import pytest

import spatialkit as sk
from tests.support.rollouts import oracle_reply
from tests.support.sweeps import finish, start

pytestmark = pytest.mark.model
PAGE = (Path(__file__).parents[2] / "docs" / "training.md").read_text("utf-8")
SFT, GRPO, EPISODES = re.findall(r"```python\n(from (?:datasets|trl) .*?)```", PAGE, re.S)
TEXT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)


@pytest.fixture(scope="module")
def vision_folder(tmp_path_factory):
    """SmolVLM with one layer in each tower and one tile for each picture, so that a CPU can train it."""
    import transformers

    name, folder = "HuggingFaceTB/SmolVLM-256M-Instruct", tmp_path_factory.mktemp("vision")
    config = transformers.AutoConfig.from_pretrained(name)
    config.text_config.num_hidden_layers = config.vision_config.num_hidden_layers = 1
    transformers.AutoModelForImageTextToText.from_pretrained(name, config=config).save_pretrained(folder)
    one_tile = {"do_image_splitting": False, "size": {"longest_edge": 512}}
    transformers.AutoProcessor.from_pretrained(name, **one_tile).save_pretrained(folder)
    return str(folder)


@pytest.fixture(params=["text", "vision"])
def model(request):
    return TEXT_MODEL if request.param == "text" else request.getfixturevalue("vision_folder")


@pytest.fixture
def tower():
    """Each picture that enters a vision tower in a pass that trains it."""
    import torch

    seen = []

    def note(module, inputs):
        if isinstance(module, torch.nn.Conv2d) and torch.is_grad_enabled():
            seen.extend(inputs[0].detach().float())

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        yield seen


def are_pixels_of(seen, urls, trainer):
    """Whether the tower got some pictures, and each is one of these."""
    from transformers.image_utils import load_image

    processor = trainer.processing_class.image_processor
    wanted = [processor(load_image(url), return_tensors="pt")["pixel_values"][0, 0] for url in set(urls)]
    return bool(seen) and all(any((each - other).abs().max() < 0.01 for other in wanted) for each in seen)


def export(model, name):
    """Runs the page's commands, and gives the lines of one of the files."""
    for command in re.findall(r"^spatialkit ((?:export|run) .*)", PAGE, re.M):
        has_pictures = model != TEXT_MODEL and "--set" in command
        finish(start(*shlex.split(command), *(["--set=world=both"] if has_pictures else [])))
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def trained(example, model):
    names = {}
    exec(example.replace(TEXT_MODEL, model), names)
    return names["trainer"]


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def assert_only_replies_have_labels(trainer, lines):
    replies = {text_of(line["completion"][0]) for line in lines}
    for batch in islice(trainer.get_train_dataloader(), 8):
        for labels in batch["labels"]:
            learnt = trainer.processing_class.decode(labels[labels != -100], skip_special_tokens=True)
            assert learnt.strip() in replies


def test_sft_learns_only_the_replies(model, tower):
    lines = export(model, "chat.jsonl")
    trainer = trained(SFT, model)
    assert trainer.state.log_history[-1]["train_loss"] > 0
    assert_only_replies_have_labels(trainer, lines)
    if model != TEXT_MODEL:
        assert are_pixels_of(tower, [url for line in lines for url in line["images"]], trainer)


def test_sft_on_rooms_learns_no_earlier_turn_again():
    options = {"rooms": 1, "max_turns": 3, "questions": 1, "probes": []}
    sk.run("rooms", "strategist", "train:1", out="run", progress=False, **options)
    finish(start("export", "run", "--format=chat", "--out=chat.jsonl"))
    lines = [json.loads(line) for line in Path("chat.jsonl").read_text().splitlines()]
    assert sum(message["role"] == "assistant" for message in lines[-1]["prompt"]) > 1
    assert_only_replies_have_labels(trained(SFT.replace("trainer.train()", ""), TEXT_MODEL), lines)


def with_replies(monkeypatch, replace):
    """Lets `replace` change what the model wrote, since one this small earns 0, as a lost reward would."""
    from trl import GRPOTrainer

    generate = GRPOTrainer._generate_single_turn

    def changed(trainer, prompts, *more):
        replies, *rest = generate(trainer, prompts, *more)
        tokenizer = getattr(trainer.processing_class, "tokenizer", trainer.processing_class)
        return replace(prompts, replies, tokenizer), *rest

    monkeypatch.setattr(GRPOTrainer, "_generate_single_turn", changed)


def test_grpo_pays_a_right_reply_unless_it_was_cut_off(model, tower, monkeypatch):
    lines = export(model, "problems.jsonl")

    def whole_and_cut_off(prompts, replies, tokenizer):
        asked = tokenizer.decode(prompts[0])
        [line] = [line for line in lines if text_of(line["messages"][0]) in asked]
        tokens = tokenizer.encode(f"FINAL ANSWER: {line['answer']}", add_special_tokens=False)
        return [[*tokens, tokenizer.eos_token_id], tokens]

    with_replies(monkeypatch, whole_and_cut_off)
    trainer = trained(GRPO, model)
    assert trainer.state.log_history[0]["rewards/reward/mean"] == 0.5
    if model != TEXT_MODEL:
        assert are_pixels_of(tower, [url for line in lines for url in line["images"]], trainer)


def test_multi_turn_grpo_logs_our_rewards_and_trains_on_the_replies(model, tower, monkeypatch, gl):
    from spatialkit.adapters.trl import EpisodeTrainer

    begin, play, episodes, asked, games = sk.rollout, EpisodeTrainer._play, [], [], {}

    def noted_rollout(*arguments, **options):
        episodes.append(begin(*arguments, **options))
        return episodes[-1]

    def noted_play(*arguments):
        games.update(played := play(*arguments))
        return played

    def oracle_first(prompts, replies, tokenizer):
        if episodes[0].done:
            return replies
        asked.append((episodes[0].messages, oracle_reply(episodes[0])))
        tokens = tokenizer.encode(asked[-1][1], add_special_tokens=False)
        return [[*tokens, tokenizer.eos_token_id], *replies[1:]]

    monkeypatch.setattr(sk, "rollout", noted_rollout)
    monkeypatch.setattr(EpisodeTrainer, "_play", noted_play)
    with_replies(monkeypatch, oracle_first)
    world = "" if model == TEXT_MODEL else 'world="vision", '
    trainer = trained(EPISODES.replace("rooms=1,", f"{world}rooms=1,"), model)

    for episode in episodes:
        episode.save("run")
    run, logged = sk.load("run"), trainer.state.log_history[0]
    gains = run.turns.groupby("episode")["information_gain"].last()
    assert episodes[0].score == 1 and gains.max() > 0 and logged["grad_norm"] > 0
    assert logged["rewards/episode_score/mean"] == pytest.approx(mean(run.episodes["score"]))
    assert logged["rewards/exploring/mean"] == pytest.approx(gains.mean())

    tokens, mask = games["completion_ids"][0], games["env_mask"][0]
    own = [token for token, is_own in zip(tokens, mask, strict=True) if is_own]
    decode = trainer.processing_class.decode
    assert decode(own, skip_special_tokens=True) == "".join(reply for _, reply in asked)
    if model == TEXT_MODEL:
        whole = [*asked[-1][0], {"role": "assistant", "content": asked[-1][1]}]
        templated = trainer.processing_class.apply_chat_template(whole, tokenize=False)
        assert decode(games["prompt_ids"][0] + tokens) == templated.strip()
    else:
        calls = [call for episode in run for call in episode.calls.values()]
        images = [image for call in calls for link in call.conversation.links() for image in link.last.images]
        assert len(tower) == sum(map(len, games["images"])) and len(games["images"][0]) > 1
        assert are_pixels_of(tower, [image.data_url() for image in images], trainer)


def test_an_episode_that_outgrows_the_context_ends_unanswered(vision_folder):
    trainer = trained(EPISODES.replace("trainer.train()", ""), vision_folder)
    config, prompts = trainer.model.config.get_text_config(), [trainer.train_dataset[0]["prompt"]]
    config.max_position_embeddings = 100
    with pytest.raises(sk.InputError, match="context of 100 tokens"):
        trainer._play(prompts, trainer)
    suite, seed, options = json.loads(prompts[0][0]["content"])
    opening, _ = trainer._encode(sk.rollout(suite, seed, linear=True, **options).messages)
    config.max_position_embeddings = len(opening) + trainer.max_completion_length
    with pytest.warns(UserWarning, match="count as unanswered"):
        played = trainer._play(prompts, trainer)
    assert played["score"] == [0] and played["env_mask"] == [[1] * len(played["completion_ids"][0])]
