"""Real small models under `hf/`, and tiny random ones for what needs many kinds of model."""

import json
import os
import shutil
import signal
import sys
from dataclasses import replace

import numpy as np
import pytest

import spatialkit as sk
from spatialkit.agents.history import InnerRequest
from spatialkit.core.messages import Image, Reply
from spatialkit.sweep import processes
from spatialkit.viz.figures.bundled import bundled
from tests.support.asking import ask, ask_all, opening, request
from tests.support.sweeps import finish, recorded, start, wait_until

pytestmark = [pytest.mark.model, pytest.mark.filterwarnings("ignore:.*replies are")]

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = {"name": f"hf/{REPOSITORY}", "max_tokens": 24}
VISION = {
    "name": "hf/HuggingFaceTB/SmolVLM-256M-Instruct",
    "max_tokens": 12,
    "processor_kwargs": {"do_image_splitting": False},
}
BOARD = {"size": 3, "particles": 1, "actions": 2, "progress": False}
QUESTIONS = [
    "Hi!",
    "What is the capital of France? Answer in one word.",
    "What is it like to be a cat? Tell me a long story about that, with a dog in it.",
]


@pytest.fixture(autouse=True)
def _elsewhere(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def transformers():
    import transformers

    return transformers


@pytest.fixture
def tiny(transformers, tmp_path):
    """Saves a model with random weights, and gives it as an agent."""

    def save(model_type="llama", seed=0, **config):
        transformers.set_seed(seed)
        tokenizer = transformers.AutoTokenizer.from_pretrained(REPOSITORY)
        sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 8}
        heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.5}
        tokens = {"vocab_size": len(tokenizer), "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 2}
        made = transformers.AutoConfig.for_model(model_type, **sizes, **heads, **tokens, **config)
        transformers.AutoModelForCausalLM.from_config(made).save_pretrained(tmp_path / "tiny")
        tokenizer.save_pretrained(tmp_path / "tiny")
        return {"name": f"hf/{tmp_path / 'tiny'}", "max_tokens": 12}

    return save


@pytest.fixture
def loads(monkeypatch, transformers):
    """Each loading of weights."""
    real, loaded = transformers.PreTrainedModel.from_pretrained.__func__, []

    def counted(cls, place, *more, **options):
        loaded.append(place)
        return real(cls, place, *more, **options)

    monkeypatch.setattr(transformers.PreTrainedModel, "from_pretrained", classmethod(counted))
    return loaded


def texts(agent, questions=QUESTIONS):
    return [reply.text for reply in ask_all(agent, [request(opening(each)) for each in questions])]


def plainly(transformers, place, question, most):
    """What transformers itself gives for one prompt, with the counts of tokens."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(place)
    model = transformers.AutoModelForCausalLM.from_pretrained(place, dtype="float32")
    chat = [{"role": "user", "content": question}]
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    read = inputs["input_ids"].shape[1]
    written = model.generate(**inputs, max_new_tokens=most, do_sample=False)[0, read:]
    return tokenizer.decode(written).removesuffix(tokenizer.eos_token), read, len(written)


def test_a_batch_gives_what_transformers_gives_for_each_prompt_alone(transformers):
    replies = ask_all(TEXT, [request(opening(each)) for each in QUESTIONS])
    got = [(reply.text, reply.usage.input_tokens, reply.usage.output_tokens) for reply in replies]
    assert got == [plainly(transformers, REPOSITORY, each, 24) for each in QUESTIONS]
    assert [reply.finish for reply in replies[1:]] == ["stop", "truncated"]


@pytest.mark.parametrize(
    ("model_type", "config"),
    [
        *((name, {}) for name in ("llama", "qwen2", "qwen3", "smollm3", "gpt2")),
        *(("mistral", {"sliding_window": size}) for size in (None, 8)),
        ("gemma3_text", {"sliding_window": 8}),
    ],
)
def test_padding_and_a_shared_beginning_change_no_reply(transformers, tiny, model_type, config):
    agent = tiny(model_type, **config)
    alone = [plainly(transformers, "tiny", each, 12)[0] for each in QUESTIONS]
    assert texts(agent) == alone and texts(agent, QUESTIONS[::-1]) == alone[::-1]
    assert texts(agent, QUESTIONS[1:2]) == alone[1:2]


def test_a_sample_follows_from_the_seed_and_the_repeat_whatever_the_batch(tiny):
    def said(out, **settings):
        agent = tiny() | {"temperature": 1, "top_p": 0.9, "method": {"name": "vote", "n": 2}} | settings
        run = sk.run("board", agent, range(3), repeats=2, out=out, **BOARD)
        return [call.reply.text for episode in run for call in episode.paid_calls.values()]

    together = said("together")
    assert len(set(together)) == 12 and together == said("alone", batch_size=1)


def test_a_long_reply_holds_up_neither_its_batch_nor_the_next(tiny):
    def asking(most, text):
        return InnerRequest("act", "act", opening(text), settings={"max_tokens": most})

    agent = tiny() | {"batch_size": 2}
    long, *short = ask_all(agent, [asking(1500, "Hello"), *(asking(2, f"Hi {n}") for n in range(4))])
    assert long.usage.output_tokens == 1500
    assert max(reply.seconds for reply in short) < long.seconds
    [unbroken] = ask_all(agent, [asking(1500, "Hello")])
    assert replace(long, seconds=0) == replace(unbroken, seconds=0)


def test_a_text_model_plays_rooms_with_examples(tmp_path):
    room = {"rooms": 1, "objects_per_room": 3, "max_turns": 2, "tasks": "direction", "questions": 1}
    run = sk.run("rooms", TEXT | {"method": {"name": "fewshot", "n": 1}}, [0], probes=[], **room)
    assert run.episodes["status"].tolist() == ["done"] and run.episodes["cost_usd"].tolist() == [0]
    assert run.calls["input_tokens"].min() > 1000 and run.calls["output_tokens"].between(1, 24).all()
    assert len(run[0].header.fingerprint["checkpoint"]) == len("sha:") + 40


def test_the_vision_model_sees_each_picture_of_a_batch():
    colours = {"red": (255, 0, 0), "blue": (0, 0, 255)}
    pictures = [Image.from_pixels(np.full((64, 64, 3), pixel, np.uint8)) for pixel in colours.values()]
    asked = [
        opening("What colour is this picture?", pictures[0]),
        opening("Look at this picture with care. What colour is it?", pictures[1]),
        opening("Hi", pictures[0]).hear(Reply("<image>")).say("What colour is the picture?"),
        opening("What is the capital of France?"),
    ]
    replies = ask_all(VISION, map(request, asked))
    for reply, word in zip(replies, [*colours, "red", "paris"], strict=True):
        assert word in reply.text.lower()


def test_the_vision_model_plays_every_atoms_task():
    run = sk.run("atoms", VISION | {"max_tokens": 32, "dtype": "bfloat16"}, [0], out="out", progress=False)
    print(f"\n{run.answers[['task', 'outcome', 'answer', 'truth', 'score', 'floor']]}")
    assert run.episodes["status"].tolist() == ["done"] * 10 and run.episodes["task"].nunique() == 10
    assert all(episode.calls["question"].conversation.last.images for episode in run)
    assert (run.answers["score"] == (run.answers["answer"] == run.answers["truth"])).all()


def test_a_vision_model_stays_in_this_process_and_loads_once(gl, loads, monkeypatch):
    monkeypatch.setattr(processes, "cores", lambda: 2)
    agent = VISION | {"dtype": "bfloat16", "max_tokens": 4}
    arguments = {"task": "rotation_transfer", "max_steps": 1, "out": "out", "progress": False}
    sk.forecast("tabletop", agent, range(2), **arguments)
    assert not loads
    monkeypatch.setattr(
        processes, "start_helper", lambda *orders: pytest.fail("a worker process was started")
    )
    run = sk.run("tabletop", [agent, agent | {"max_tokens": 3}], range(2), **arguments)
    assert set(run.episodes["status"]) == {"done"} and len(loads) == 1
    assert all(episode.calls["act/1"].conversation.last.images for episode in run)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a signal")
def test_an_interrupt_keeps_the_finished_replies(tiny, tmp_path):
    agent = json.dumps(tiny() | {"max_tokens": 100, "batch_size": 2})
    command = ["run", "board", "--agent", agent, "--seeds", "0-19", "--set", "actions=1", "--out", "out"]
    process = start(*command, env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)})
    wait_until(lambda: recorded(tmp_path / "out"))
    process.send_signal(signal.SIGINT)
    finish(process, 130)
    kept = sk.load("out").calls.set_index("episode")["seconds"]
    assert 0 < len(kept) < 20
    finish(start(*command, env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}))
    after = sk.load("out").calls.set_index("episode")["seconds"]
    assert len(after) == 20 and after[kept.index].equals(kept)


@pytest.mark.parametrize("name", ["small-models", "small-models-vision"])
def test_the_experiments_for_small_models_are_valid(gl, name):
    assert sk.forecast(bundled("data") / "experiments" / f"{name}.yaml")["longest_request"].max() < 8192


def stops(agent, message, **options):
    with pytest.raises(sk.FatalServiceError, match=message):
        sk.run("board", agent, range(3), out="out", **BOARD, **options)
    assert sk.load("out").episodes["score"].isna().all()


def test_an_unknown_model_is_refused():
    with pytest.raises(sk.InputError, match="gives no such model"):
        sk.run("board", f"hf/{REPOSITORY}-typo")


def test_a_model_with_no_chat_template_is_refused_before_its_weights_load(tiny, tmp_path, loads):
    agent = tiny()
    (tmp_path / "tiny/chat_template.jinja").unlink()
    stops(agent, "has no chat template")
    assert not loads


def test_pictures_for_a_text_model_stop_the_sweep(tiny):
    stops(tiny(), "is a text model", world="both")


def test_a_prompt_past_the_context_is_not_scored_and_a_reply_is_cut_at_it(tiny):
    agent = tiny("gpt2", max_position_embeddings=50) | {"max_tokens": 100}
    for reply in ask_all(agent, [request(opening(each)) for each in ("Hi", "one two " * 5)]):
        assert (reply.finish, reply.usage.input_tokens + reply.usage.output_tokens) == ("truncated", 50)
    with pytest.warns(UserWarning, match=r"context overflow.* has \d+ tokens, and the context 50"):
        run = sk.run("board", agent, range(2), **BOARD)
    assert run.episodes["status"].tolist() == ["error"] * 2 and run.episodes["score"].isna().all()


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_weights_that_are_lacking_are_not_made_up(tiny, tmp_path):
    agent = tiny()
    edit_config(tmp_path / "tiny", num_hidden_layers=3)
    stops(agent, "lacks weights")


def test_a_checkpoint_s_own_code_never_runs(tiny, tmp_path):
    agent, code = tiny(), f"open({str(tmp_path / 'ran')!r}, 'w')"
    (tmp_path / "tiny/own.py").write_text(code)
    (tmp_path / "tiny/custom_generate").mkdir()
    shutil.copy(tmp_path / "tiny/own.py", tmp_path / "tiny/custom_generate/generate.py")
    auto_map = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    edit_config(tmp_path / "tiny", auto_map=auto_map, attn_implementation="no_such_attention")
    assert ask(agent).usage.output_tokens == 12
    edit_config(tmp_path / "tiny", model_type="own")
    stops(agent, "custom code")
    assert not (tmp_path / "ran").exists()


def test_a_retrained_checkpoint_is_loaded_anew(tiny):
    assert texts(tiny(seed=0)) != texts(tiny(seed=1))
