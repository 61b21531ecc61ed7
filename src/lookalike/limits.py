"""The stated limits. Input past one is refused before any work is done on it."""

MAX_IMAGE_BYTES = 64 * 2**20
MAX_IMAGE_PIXELS = 100_000_000
MAX_HITS = 1_000
MAX_QUERY_VIEWS = 16
MAX_TEXT_LENGTH = 1_000
MAX_QUERY_NAMES = 32
MAX_COLLECTIONS = 16
MIN_PREVIEW_SIDE, MAX_PREVIEW_SIDE = 16, 4096
MAX_FIELDS = 1_000
MAX_FILTERS = 32
MAX_FILTER_LENGTH = 10_000
MAX_ID_LENGTH = 1_000
MAX_PDF_HITS = 2_000
MAX_PUT_BYTES = 2**30
MAX_RECORD_BYTES = 64 * 2**20
MAX_WATCH_MATCHES = 5_000_000
# Room for the largest image and the rest of its request.
MAX_MESSAGE_BYTES = MAX_IMAGE_BYTES + 2**20

DEFAULT_HITS = 10
DEFAULT_PAGE = 100
PREVIEW_SIDE = 1024
DEFAULT_PORT = 50051
DEFAULT_WEB_PORT = 8080
# See "What a score means" in docs/searching.md.
DEFAULT_FALSE_MATCHES = 6
# What a watch reports in a collection that is too small to count false matches in.
FALLBACK_WATCH_SCORE = 0.5
# A watch's further alerts wait for its next run.
ALERTS_PER_RUN = 200_000
