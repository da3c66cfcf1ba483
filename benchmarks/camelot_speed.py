"""Times Camelot's `ml` parser on some PDFs. `benchmarks.tables` runs it with Camelot's own Python."""

import sys
import time

import camelot
from camelot.parsers.ml import MachineLearning


def give_both_edges(processor: object) -> None:
    """Transformers refuses the structure model's size, which names only the longest edge."""
    if processor.size.shortest_edge is None:
        processor.size = type(processor.size)(shortest_edge=800, longest_edge=800)


if __name__ == "__main__":
    MachineLearning._normalize_processor_size = staticmethod(give_both_edges)
    paths = sys.argv[1:]
    camelot.read_pdf(paths[0], flavor="ml")
    start = time.perf_counter()
    for path in paths:
        camelot.read_pdf(path, flavor="ml")
    print(camelot.__version__, len(paths) / (time.perf_counter() - start))
