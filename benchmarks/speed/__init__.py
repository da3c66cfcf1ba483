"""Each command, call, route and estimator, timed on three sizes of input beside its peers."""
