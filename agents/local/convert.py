"""Converts SmolLM2's BF16 safetensors to a Q8_0 GGUF, without PyTorch.

Run as a child process, `python -m agents.local.convert FOLDER OUTPUT`, so that it can be killed
and the server never loads NumPy.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf

from agents.local.weights import Tensor, mapped, widened

# For an agent that sets none, as in the model card. At llama.cpp's 0.8, tool calls are erratic.
TEMPERATURE = 0.2


def convert(folder: Path, output: Path) -> None:
    config = _read_json(folder / "config.json")
    unfinished = output.with_name(f"{output.name}.part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    writer.add_name(folder.name)
    writer.add_sampling_temp(TEMPERATURE)
    _add_shape(writer, config)
    _add_tokenizer(writer, folder, config)
    _add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(output)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read_json(folder / "tokenizer_config.json")["chat_template"])


def _add_tensors(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    q8_0 = gguf.GGMLQuantizationType.Q8_0
    for source_name, stored in mapped(folder / "model.safetensors").items():
        tensor = widened(stored)
        name = names.get_name(source_name, try_suffixes=[".weight"])
        assert name, f"{source_name} is not a tensor of a Llama model"
        if count := heads.get(source_name.split(".")[-2]):
            tensor = _interleave_rows(tensor, count)
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            writer.add_tensor(name, gguf.quantize(tensor, q8_0), raw_dtype=q8_0)


def _interleave_rows(tensor: Tensor, heads: int) -> Tensor:
    """Transformers rotates each head's two halves; llama.cpp rotates neighbouring rows."""
    return tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
