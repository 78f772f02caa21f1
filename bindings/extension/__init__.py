"""The build steps that turn the Go package in bindings/ into the module `pypto._engine`."""
