PYTHON ?= python3

.PHONY: build
build:
	$(PYTHON) -m bindings.extension
