"""Keep a folder indexed with a small embedding model, and answer a question with a citation.

    python examples/ask.py "How long do refunds take?"

Edit a file and ask again: only the chunks that changed are embedded. The model, all-MiniLM-L6-v2 (90 MB),
is downloaded on the first run. Install what it needs from the repository's root, with pip 25.1 or later:

    pip install ".[langchain]" --group example
"""

import argparse
import hashlib
import os
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore
from tokenizers import Tokenizer, Truncation

import loadstone

MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256


class MiniLM(Embeddings):
    """The mean of a text's token vectors, which is how this model was trained to be used."""

    def __init__(self):
        # Unless this is set before its import, onnxruntime keeps a device id for telemetry.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        self.model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
        self.tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
        self.embedded = 0

    def embed_documents(self, texts):
        self.embedded += len(texts)
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        tokens = self.tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS))
        ids = np.array([tokens.ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return self.model.run(None, inputs)[0][0].mean(axis=0).tolist()


def citation(metadata):
    places = [f"{name} {metadata[name]}" for name in ("page", "row") if name in metadata]
    section = [f'section "{metadata["section"]}"'] if "section" in metadata else []
    return ", ".join([Path(metadata["source"]).name, *places, *section])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("question")
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent / "demo" / "handbook")
    parser.add_argument("--state", type=Path, default=Path(".cache/ask"), help="where to keep the indexes")
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")

    folder = options.folder.resolve()
    state = options.state / hashlib.sha256(bytes(folder)).hexdigest()[:12]  # an index for each folder
    model, saved = MiniLM(), state / "index.json"
    index = InMemoryVectorStore.load(str(saved), model) if saved.exists() else InMemoryVectorStore(model)
    result = loadstone.sync(folder, store=state, to=index, by="section", chunk_size=800)
    index.dump(str(saved))
    print(f"Chunks: {model.embedded} embedded, {result.removed} removed.", file=sys.stderr)

    for passage in index.similarity_search(options.question, k=1):
        print(f"{passage.page_content}\n\nSource: {citation(passage.metadata)}")


if __name__ == "__main__":
    main()
