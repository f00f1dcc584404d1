"""The child process that turns texts into vectors: `python -m agents.local.encoder FOLDER`.

It answers each line of JSON with one of Base64, and ends when its standard input closes, so that
it cannot outlive a worker that was killed. The model is a ModernBERT, which is little enough
arithmetic for NumPy to do on any machine.
"""

import json
import os
import sys
from base64 import b64encode
from functools import lru_cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

from agents.errors import describe
from agents.local.weights import Tensor, mapped, widened

# Time grows with the square of this. Only Chinese, or a wide table, makes a passage so long.
MAX_TOKENS = 1024
NICENESS = 10
_KIND = {"model_type": "modernbert", "hidden_activation": "silu", "classifier_pooling": "cls"}


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        if not _KIND.items() <= self._config.items():
            raise ValueError(f"config.json must have {json.dumps(_KIND)}")
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        stored = mapped(folder / "model.safetensors")
        self._tokens = stored.pop("embeddings.tok_embeddings.weight")
        self._weights = {name.removesuffix(".weight"): widened(t) for name, t in stored.items()}

    def vector(self, text: str) -> Tensor:
        ids = self._tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS)).ids
        states = self._normed(widened(self._tokens[ids]), "embeddings.norm")
        for layer in range(self._config["num_hidden_layers"]):
            normed = self._normed(states, f"layers.{layer}.attn_norm") if layer else states
            states = states + self._attention(normed, layer)
            states += self._gated(self._normed(states, f"layers.{layer}.mlp_norm"), layer)
        first: Tensor = self._normed(states[0], "final_norm")
        return first / np.linalg.norm(first)

    def _normed(self, states: Tensor, name: str) -> Tensor:
        spread = np.sqrt(states.var(-1, keepdims=True) + self._config["norm_eps"])
        normed: Tensor = (states - states.mean(-1, keepdims=True)) / spread * self._weights[name]
        return normed

    def _attention(self, states: Tensor, layer: int) -> Tensor:
        config, count = self._config, len(states)
        is_local = layer % config["global_attn_every_n_layers"]
        theta = config["local_rope_theta" if is_local else "global_rope_theta"]
        mixed = states @ self._weights[f"layers.{layer}.attn.Wqkv"].T
        by_head = mixed.reshape(count, 3, config["num_attention_heads"], -1).transpose(1, 2, 0, 3)
        (queries, keys), values = _rotated(by_head[:2], theta), by_head[2]
        scores = queries * queries.shape[-1] ** -0.5 @ keys.swapaxes(1, 2)
        if is_local:
            distances = abs(np.arange(count) - np.arange(count)[:, None])
            np.copyto(scores, -np.inf, where=distances > config["local_attention"] // 2)
        scores -= scores.max(-1, keepdims=True)
        shares = np.exp(scores, out=scores)
        heard = shares @ values / shares.sum(-1, keepdims=True)
        joined = heard.swapaxes(0, 1).reshape(count, -1)
        output: Tensor = joined @ self._weights[f"layers.{layer}.attn.Wo"].T
        return output

    def _gated(self, states: Tensor, layer: int) -> Tensor:
        inner, gate = np.split(states @ self._weights[f"layers.{layer}.mlp.Wi"].T, 2, axis=-1)
        silu = inner / 2 * (1 + np.tanh(inner / 2))
        output: Tensor = (silu * gate) @ self._weights[f"layers.{layer}.mlp.Wo"].T
        return output


def _rotated(heads: Tensor, theta: float) -> Tensor:
    """Gives each token its position, by turning the two halves of each head about each other."""
    count, size = heads.shape[-2:]
    angles = np.outer(np.arange(count), theta ** -(np.arange(0, size, 2) / size))
    cos, sin = np.cos(angles, dtype=np.float32), np.sin(angles, dtype=np.float32)
    left, right = np.split(heads, 2, axis=-1)
    return np.concatenate([left * cos - right * sin, right * cos + left * sin], axis=-1)


def serve(folder: Path) -> None:
    os.nice(NICENESS)
    # Every search asks for the same few sentences beside its query.
    vector = lru_cache(maxsize=64)(Encoder(folder).vector)
    for line in sys.stdin.buffer:
        print(b64encode(vector(json.loads(line)).tobytes()).decode(), flush=True)


if __name__ == "__main__":
    try:
        serve(Path(sys.argv[1]))
    except Exception as error:
        sys.exit(describe(error))
