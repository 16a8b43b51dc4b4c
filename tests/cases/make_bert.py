"""Write bert/: a tiny BERT with random weights, and what transformers makes of two texts."""

import json
import string
from pathlib import Path

import torch
from transformers import AutoTokenizer, BertConfig, BertModel

FOLDER = Path(__file__).with_name("bert")
TEXTS = ["The default-mode network, at rest.", "Précunéus (left)?"]


def main() -> None:
    torch.manual_seed(0)
    pieces = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        "the",
        "net",
        "##work",
        "-",
        ".",
        *pieces,
    ]
    sizes = {"hidden_size": 12, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = BertConfig(
        vocab_size=len(words),
        intermediate_size=20,
        max_position_embeddings=40,
        initializer_range=0.3,
        **sizes,
    )
    model = BertModel(config).eval()
    model.save_pretrained(FOLDER)
    (FOLDER / "vocab.txt").write_text("\n".join(words) + "\n")
    tokenizer = AutoTokenizer.from_pretrained(FOLDER)
    outputs = [model(**tokenizer(text, return_tensors="pt")).last_hidden_state for text in TEXTS]
    embeddings = [output.mean(1)[0].tolist() for output in outputs]
    (FOLDER / "expected.json").write_text(json.dumps({"texts": TEXTS, "embeddings": embeddings}))


if __name__ == "__main__":
    main()
