PYTHON ?= python3
BIN := .venv/bin
# The path reaches the command through the environment, so that neither make nor the shell reads it as code.
unexport AUDIO
export ROADEAR_AUDIO := $(value AUDIO)

.PHONY: run test benchmark

run: .venv/.run
	@if [ -z "$$ROADEAR_AUDIO" ]; then $(BIN)/roadear demo; else \
		case "$$ROADEAR_AUDIO" in "~/"*) ROADEAR_AUDIO="$$HOME/$${ROADEAR_AUDIO#??}";; esac; \
		$(BIN)/roadear detect -- "$$ROADEAR_AUDIO"; fi

test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile

benchmark: .venv/.test
	$(BIN)/python -m pip install --quiet --group benchmarks
	$(BIN)/python benchmarks/speed.py

.venv/.run: pyproject.toml
	@echo "Setting up .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --editable . >&2
	@touch $@

.venv/.test: .venv/.run
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --group dev --editable ".[train,cluster]"
	@touch $@
