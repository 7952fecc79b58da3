"""Networks, recipes and export. This package and `synthesis` need the `train` extra."""
