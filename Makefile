# Each target that needs Python packages makes its own virtual environment, .venv-TARGET.
# VENV=folder names another one to make or reuse; the package is installed into it.
PYTHON ?= python3
VENV ?= .venv-$@
ARGS ?=

STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2
GENERATOR := internal/simd/gen
INSTALL = PYTHON="$(PYTHON)" scripts/prepare_venv.sh "$(VENV)"
# The installed package is the one to run, whatever the caller has on the path.
RUN = env -u PYTHONPATH "$(VENV)/bin/python"

.PHONY: demo test bench build wheel generate lint

# Install, and run the main job against NumPy.
demo:
	@$(INSTALL)
	@$(RUN) examples/demo.py

# Run the Go tests, then pytest on the installed package. ARGS go to pytest.
test:
	@$(INSTALL) test
	go test ./...
	cd $(GENERATOR) && go test ./...
	$(RUN) -m pytest $(ARGS)

# Measure against Highway, torch, NumPy, ONNX Runtime and faiss. Try ARGS=--help.
bench:
	@$(INSTALL) bench
	$(RUN) -m benchmarks $(ARGS)

# Rebuild the extension in python/pypto, for use with PYTHONPATH=python.
build:
	$(PYTHON) -m bindings.extension

# Write the sdist and checked wheels to dist/. ARGS picks among x86_64, aarch64, windows and
# free-threaded.
wheel:
	PYTHON="$(PYTHON)" scripts/build_wheel.sh "$(VENV)" $(ARGS)

# Rewrite the committed assembly.
generate:
	cd $(GENERATOR) && go run .

# mypy reads the types of torch and the other extras, so this installs them all.
lint:
	@$(INSTALL) dev
	changes=$$(gofmt -d bindings internal pkg tests); [ $$? = 0 -a -z "$$changes" ] || \
		{ echo "$$changes"; exit 1; }
	GOARCH=amd64 go vet ./...
	GOARCH=arm64 go vet ./...
	go run $(STATICCHECK) ./...
	go vet -tags=extension ./bindings/extension
	cd $(GENERATOR) && go vet ./... && go run $(STATICCHECK) ./...
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy
