"""Measurements of options. The only code that reads game rewards and RAM annotations."""
