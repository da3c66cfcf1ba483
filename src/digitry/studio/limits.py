"""What the studio takes on. docs/http.md states each of these."""

MEGABYTE = 1_000_000

UPLOAD_BYTES = 64 * MEGABYTE
JSON_BYTES = 2 * MEGABYTE
UPLOAD_SECONDS = 120
BYTES_AT_ONCE = 512 * MEGABYTE
REQUESTS_AT_ONCE = 256
WAITING_JOBS = 16
"""Of each kind but reading: sketches, previews, pages to review, font searches, and experiments."""
CROPS = 64

RUNS = 200
ALPHABET = 200
FEWEST_SAMPLES, SAMPLES, ROSENBLATT_SAMPLES = 100, 1_000_000, 100_000
LAYERS, UNITS, A_UNITS = 4, 1024, 256_000
EPOCHS = 30

PAGES_A_FILE, PAGES = 200, 2000
ANSWER = 40
POINTS = 400
