import asyncio
import os
import signal

import numpy as np
import psutil
import pytest
from django.conf import settings
from filelock import FileLock
from platformdirs import user_cache_path

from agents.errors import RunFailure
from agents.knowledge.meaning import DECOYS, MIN_NEARNESS
from agents.local import embedding_model
from agents.local.embedding_model import EmbeddingModel
from agents.local.encoder import NICENESS
from tests.support import tiny_encoder


@pytest.fixture
async def model(tmp_path, hub):
    hub.files = tiny_encoder.files()
    model = EmbeddingModel.chosen("on", tmp_path, hub.url)
    yield model
    await model.end()


async def test_one_process_of_low_priority_serves_until_it_is_idle(model, monkeypatch):
    await model.fetch()
    dog, desk = await model.vectors(["dog", "desk"])
    process = psutil.Process(model._process.pid)
    await model.end_if_idle()

    assert await model.vectors(["puppy"]) == [dog] != [desk]
    assert model._process.pid == process.pid
    assert process.nice() == min(os.nice(0) + NICENESS, 19)

    monkeypatch.setattr(embedding_model, "IDLE_SECONDS", -1)
    await model.end_if_idle()
    assert not process.is_running()
    assert await model.vectors(["dogs"]) == [dog]


async def test_a_cancel_kills_the_process_and_the_next_caller_gets_its_own_answer(model):
    await model.fetch()
    desk = await model.vectors(["desk"])
    process = psutil.Process(model._process.pid)
    process.send_signal(signal.SIGSTOP)
    first, second = (asyncio.create_task(model.vectors([text])) for text in ("dog", "desk"))
    await asyncio.sleep(0)

    first.cancel()

    assert await second == desk
    assert not process.is_running()


async def test_a_failed_download_is_tried_again_later(model, hub, monkeypatch):
    hub.halfway = "drop"
    await model.fetch()
    assert "could not be downloaded. The download was interrupted" in model.status.error
    assert not model.is_due

    hub.halfway = None
    monkeypatch.setattr(embedding_model, "RETRY_SECONDS", -1)
    assert model.is_due
    await model.fetch()
    assert (model.is_ready, model.is_due) == (True, False)


async def test_of_workers_on_one_folder_only_one_downloads(model, hub):
    model.folder.mkdir()
    with FileLock(model.folder / "download.lock"):
        await model.fetch()

    assert (hub.ranges, model.is_ready, model.is_due) == ([], False, True)


async def test_a_named_folder_is_never_downloaded_to_and_says_what_is_wrong(tmp_path, hub):
    model = EmbeddingModel.chosen(str(tmp_path / "mine"), tmp_path, hub.url)
    await model.fetch()
    assert "mine must hold config.json, tokenizer.json" in model.status.error

    (tiny_encoder.saved_in(model.folder) / "config.json").write_text('{"model_type": "bert"}')
    await model.fetch()
    with pytest.raises(RunFailure, match=r"config\.json must have .*modernbert"):
        await model.vectors(["dog"])
    assert not model.is_ready


@pytest.mark.llama
@pytest.mark.timeout(600)
async def test_the_real_model_tells_a_paraphrase_in_either_language_from_an_unrelated_question():
    cache = user_cache_path("stopproject-tests")
    model = EmbeddingModel.chosen("on", cache, settings.MODEL_HUB_URL)
    await model.fetch()
    menu = "The canteen serves lentil soup, roast chicken and apple crumble from noon until two."
    queries = ["What can I eat for lunch?", "食堂中午有什么菜？", "What is the capital of Peru?"]
    try:
        stored = await model.vectors([menu, *DECOYS, *queries])
    finally:
        await model.end()

    found = np.array([np.frombuffer(vector, np.float32) for vector in stored])
    similarities = found[-3:] @ found[:-3].T
    unrelated = np.sort(similarities[:, 1:])[:, -2]
    nearness = (similarities[:, 0] - unrelated) / (1 - unrelated)
    assert (nearness > MIN_NEARNESS).tolist() == [True, True, False]
