PYTHON ?= python3
BIN := .venv/bin
# Real single-page apps for the browser tests, which skip without them.
APPS := docsify@5.0.0 swagger-ui-dist@5.36.0
# A real embedding model for the tests, which skip without it.
MODEL := Xenova/all-MiniLM-L6-v2

# The tests start hundreds of processes, and each would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench bench-release bench-sources bench-search apps model

demo: .venv/.base
	$(BIN)/python examples/demo/run.py

test: .venv/.test apps model
	$(BIN)/python -m pytest -n 3 --dist worksteal

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.test .venv-peers/.ready
	$(BIN)/python benchmarks/run.py --peers .venv-peers/bin/python $(ARGS)

# BASE is the commit of a release.
bench-release: .venv/.test
	rm -rf .cache/release && $(PYTHON) -m venv .cache/release
	.cache/release/bin/python -m pip install --quiet 'git+file://localhost$(CURDIR)@$(BASE)'
	$(BIN)/python benchmarks/release.py .cache/release/bin/python $(ARGS)

bench-sources: .venv/.test
	$(BIN)/python benchmarks/objects.py
	$(BIN)/python benchmarks/archives.py
	$(BIN)/python benchmarks/source_list.py

bench-search: .venv/.test
	$(BIN)/python benchmarks/search.py

apps:
	@mkdir -p .cache/apps
	@for app in $(APPS); do \
		name=$${app%@*}; \
		test -d .cache/apps/$$name || ! command -v npm >/dev/null || ( cd .cache/apps \
			&& archive=$$(npm pack --silent $$app) && tar xzf $$archive && mv package $$name && rm $$archive ) || exit 1; \
	done

model: .venv/.test
	@test -f .cache/model/onnx/model.onnx || HF_HUB_DISABLE_TELEMETRY=1 $(BIN)/python -c \
		"import huggingface_hub as hub; [hub.hf_hub_download('$(MODEL)', name, local_dir='.cache/model') for name in \
		('config.json', 'tokenizer.json', 'tokenizer_config.json', 'onnx/model.onnx')]"

.venv/.pip:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade 'pip>=25.1'
	@touch $@

.venv/.base: .venv/.pip pyproject.toml
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.test: .venv/.pip pyproject.toml
	$(BIN)/python -m pip install --quiet --editable '.[all]' --group test --group lint
	@touch $@

# The peers pin libraries that clash with ours, so they live apart.
.venv-peers/.ready: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement benchmarks/peers.txt
	@touch $@
