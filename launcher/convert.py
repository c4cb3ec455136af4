"""Convert a SmolLM2 checkpoint (safetensors) to a Q8_0 GGUF file that llama.cpp can serve.

llama.cpp's own converter needs torch and is missing from its binary packages; this one needs only numpy and gguf.
"""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray
from tqdm import tqdm

from launcher.errors import LaunchError

Floats = NDArray[np.float32]
QUANTISATION = gguf.GGMLQuantizationType.Q8_0


def convert(checkpoint: Path, destination: Path) -> None:
    """Write the model in the folder `checkpoint` to the file `destination`."""
    config = _read_json(checkpoint / "config.json")
    tokenizer = _read_json(checkpoint / "tokenizer.json")
    _require_smollm(config, tokenizer)
    writer = gguf.GGUFWriter(destination, "llama")
    try:
        _add_architecture(writer, config)
        _add_vocabulary(writer, config, tokenizer)
        _add_weights(writer, config, checkpoint / "model.safetensors")
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def interleave_rotary_rows(weights: Floats, heads: int) -> Floats:
    """Reorder each head's rows: transformers rotates row i with row i + half, llama.cpp rotates neighbours."""
    rows, columns = weights.shape
    halves = weights.reshape(heads, 2, rows // heads // 2, columns)
    return halves.swapaxes(1, 2).reshape(rows, columns)


def _read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _require_smollm(config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    """Refuse other families, which would convert without complaint and then write nonsense."""
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    splits_like_smollm = [step["type"] for step in steps] == ["Digits", "ByteLevel"]
    if config.get("model_type") != "llama" or config.get("rope_scaling") or not splits_like_smollm:
        raise LaunchError("this is not a SmolLM2 model. Serve other models yourself and set TARGET_URL.")


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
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
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_vocabulary(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    # A merge is "a b" in older tokenizer files and ["a", "b"] in newer ones.
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], source: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with SafetensorsLocal(source) as tensors:
        for name, tensor in tqdm(tensors.items(), desc="Converting", unit="tensor"):
            if name == "lm_head.weight" and config.get("tie_word_embeddings"):
                continue  # llama.cpp reuses the embeddings when there is no output matrix.
            gguf_name = names.get_name(name, try_suffixes=(".weight",))
            if gguf_name is None:
                raise LaunchError(f"the model has a tensor that llama.cpp does not know: {name}")
            _add_tensor(writer, gguf_name, _in_llama_order(name, _as_floats(tensor), config))


def _as_floats(tensor: LocalTensor) -> Floats:
    """Widen BF16, F16 or F32 data, which GGUF and safetensors call by the same names."""
    floats = gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType[tensor.dtype])
    return floats.reshape(tensor.shape)


def _in_llama_order(name: str, weights: Floats, config: dict[str, Any]) -> Floats:
    if name.endswith("q_proj.weight"):
        return interleave_rotary_rows(weights, config["num_attention_heads"])
    if name.endswith("k_proj.weight"):
        return interleave_rotary_rows(weights, config["num_key_value_heads"])
    return weights


def _add_tensor(writer: gguf.GGUFWriter, name: str, weights: Floats) -> None:
    if weights.ndim == 1:
        writer.add_tensor(name, weights)  # llama.cpp needs the norms in full precision.
    else:
        writer.add_tensor(name, gguf.quantize(weights, QUANTISATION), raw_dtype=QUANTISATION)
