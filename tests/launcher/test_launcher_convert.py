"""Conversion of a tiny checkpoint, read back with llama.cpp's own reader."""

import json
import struct

import pytest

from launcher.cache import staged
from launcher.errors import LaunchError

np = pytest.importorskip("numpy", reason="needs launcher/requirements.txt")
gguf = pytest.importorskip("gguf", reason="needs launcher/requirements.txt")
convert = pytest.importorskip("launcher.convert").convert

CONFIG = {
    "model_type": "llama",
    "vocab_size": 4,
    "max_position_embeddings": 64,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100000,
    "bos_token_id": 0,
    "eos_token_id": 0,
}
TOKENIZER = {
    "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
    "added_tokens": [{"content": "<end>", "special": True}],
    "model": {"vocab": {"ab": 3, "a": 1, "b": 2, "<end>": 0}, "merges": [["a", "b"]]},
}
ROWS = {
    "model.embed_tokens.weight": 4,
    "lm_head.weight": 4,
    "model.layers.0.self_attn.q_proj.weight": 32,
    "model.layers.0.self_attn.k_proj.weight": 8,
    "model.layers.0.self_attn.v_proj.weight": 8,
}


def write_weights(path):
    """Write BF16 matrices whose every row holds its own index."""
    header, data = {}, b""
    for name, rows in ROWS.items():
        floats = np.repeat(np.arange(rows, dtype="<f4"), 32)
        raw = (floats.view("<u4") >> 16).astype("<u2").tobytes()
        header[name] = {"dtype": "BF16", "shape": [rows, 32], "data_offsets": [len(data), len(data) + len(raw)]}
        data += raw
    encoded = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(encoded)) + encoded + data)


def converted(folder, **config):
    (folder / "config.json").write_text(json.dumps(CONFIG | config))
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    write_weights(folder / "model.safetensors")
    with staged(folder / "model.gguf") as partial:
        convert(folder, partial)
    return gguf.GGUFReader(folder / "model.gguf")


def row_orders(model):
    return {t.name: gguf.dequantize(t.data, t.tensor_type)[:, 0].round().tolist() for t in model.tensors}


def test_only_query_and_key_rows_are_interleaved(tmp_path):
    rows = row_orders(converted(tmp_path))
    assert rows["blk.0.attn_q.weight"][:8] == [0, 2, 1, 3, 4, 6, 5, 7]
    assert rows["blk.0.attn_k.weight"] == [0, 2, 1, 3, 4, 6, 5, 7]
    assert rows["blk.0.attn_v.weight"] == [0, 1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("tied", [True, False])
def test_tied_embeddings_have_no_output_matrix(tmp_path, tied):
    assert ("output.weight" not in row_orders(converted(tmp_path, tie_word_embeddings=tied))) == tied


def test_the_vocabulary_is_in_id_order(tmp_path):
    fields = converted(tmp_path).fields
    assert fields["tokenizer.ggml.tokens"].contents() == ["<end>", "a", "b", "ab"]
    assert fields["tokenizer.ggml.token_type"].contents() == [gguf.TokenType.CONTROL] + [gguf.TokenType.NORMAL] * 3
    assert fields["tokenizer.ggml.merges"].contents() == ["a b"]


def test_another_family_is_refused(tmp_path):
    with pytest.raises(LaunchError, match="not a SmolLM2 model"):
        converted(tmp_path, model_type="gpt2")
