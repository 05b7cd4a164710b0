"""Hydra configuration: defaults in the YAML files, types and limits in `schema`."""
