"""The example, with its real model."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from pdfs import pdf
from sync.syncing import write

EXAMPLE = Path(__file__).parents[2] / "examples" / "ask.py"


@pytest.mark.skipif(
    not os.environ.get("LOADSTONE_TEST_MODEL"), reason="downloads a model: set LOADSTONE_TEST_MODEL"
)
def test_it_cites_its_answer_and_picks_up_an_edit(tmp_path, monkeypatch, capsys):
    def ask(question):
        monkeypatch.setattr(sys, "argv", ["ask", question, str(folder), "--state", str(tmp_path / "state")])
        runpy.run_path(str(EXAMPLE), run_name="__main__")
        return capsys.readouterr()

    policy = "## Office\n\nWe open at nine.\n\n## Refunds\n\nPayments are returned within {} days."
    folder = write(tmp_path / "docs", {"policy.md": policy.format(14)})
    (folder / "guide.pdf").write_bytes(pdf(["Parking is behind the hall.", "Dogs and cats are welcome."]))
    assert "guide.pdf, page 2" in ask("May I bring my pet?").out
    write(folder, {"policy.md": policy.format(30)})
    answer = ask("When do I get my money back?")
    assert "30 days" in answer.out
    assert 'policy.md, section "Refunds"' in answer.out
    assert "1 embedded, 1 removed" in answer.err


def test_telemetry_is_off_before_onnxruntime_is_imported(tmp_path):
    """Stand-ins for the example's packages, of which onnxruntime's says what it finds and ends the run."""
    packages = {
        "onnxruntime.py": "import os; raise SystemExit('set to ' + os.getenv('ORT_DISABLE_TELEMETRY', ''))",
        "huggingface_hub.py": "hf_hub_download = None",
        "tokenizers.py": "Tokenizer = Truncation = None",
    }
    env = {**os.environ, "PYTHONPATH": str(write(tmp_path, packages))}
    del env["ORT_DISABLE_TELEMETRY"]
    done = subprocess.run([sys.executable, EXAMPLE, "Why?"], env=env, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1] == "set to 1"
