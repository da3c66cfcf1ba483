"""Many files. `jobs` has the calls; `run` takes `inputs` through `stream`, and writes what comes back."""
