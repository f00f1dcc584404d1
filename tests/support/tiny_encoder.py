"""A hand-set embedding model in the real one's format, by which a text is the sum of its words."""

import json

import numpy as np

MEANINGS = [["dog", "dogs", "puppy"], ["desk", "desks", "workstation"]]
SIZE = 8


def files():
    vocabulary = ["[CLS]", "[UNK]", *(word for words in MEANINGS for word in words)]
    tokens = np.zeros((len(vocabulary), SIZE))
    tokens[1, :2] = 1, -1
    for number, words in enumerate(MEANINGS, 1):
        for word in words:
            tokens[vocabulary.index(word), 2 * number : 2 * number + 2] = 1, -1
    same, nothing = np.eye(SIZE), np.zeros((SIZE, SIZE))
    # Unknown words share one meaning, which counts for little beside the others.
    faint = np.diag([0.01, 0.01, *[1] * (SIZE - 2)])
    tensors = {
        "embeddings.tok_embeddings": tokens,
        "layers.0.attn.Wqkv": np.vstack([nothing, nothing, same]),
        "layers.0.attn.Wo": faint,
        "layers.0.mlp.Wi": np.vstack([nothing, nothing]),
        "layers.0.mlp.Wo": nothing,
        **dict.fromkeys(["embeddings.norm", "layers.0.mlp_norm", "final_norm"], np.ones(SIZE)),
    }
    config = {
        "model_type": "modernbert",
        "hidden_activation": "silu",
        "classifier_pooling": "cls",
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "global_attn_every_n_layers": 3,
        "global_rope_theta": 1000,
        "norm_eps": 1e-5,
    }
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer(vocabulary)).encode(),
        "model.safetensors": safetensors(tensors),
    }


def saved_in(folder):
    folder.mkdir(parents=True)
    for name, data in files().items():
        (folder / name).write_bytes(data)
    return folder


def tokenizer(vocabulary):
    first = [
        {"SpecialToken": {"id": "[CLS]", "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
    ]
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": first,
            "pair": [*first, {"Sequence": {"id": "B", "type_id": 0}}],
            "special_tokens": {"[CLS]": {"id": "[CLS]", "ids": [0], "tokens": ["[CLS]"]}},
        },
        "model": {
            "type": "WordLevel",
            "vocab": {word: number for number, word in enumerate(vocabulary)},
            "unk_token": "[UNK]",
        },
    }


def safetensors(tensors):
    header, data = {}, b""
    for name, tensor in tensors.items():
        stored = (tensor.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(stored)]
        header[f"{name}.weight"] = {"dtype": "BF16", "shape": tensor.shape, "data_offsets": offsets}
        data += stored
    written = json.dumps(header).encode()
    written += b" " * (-len(written) % 8)
    return len(written).to_bytes(8, "little") + written + data
