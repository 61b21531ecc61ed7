"""A job that is killed outright at some stage: python -m tests.doomed STAGE JOB PATH."""

import os
import signal
import sys
from unittest import mock

from lookalike import Mark, open_collection, read_labels

MOMENTS = {
    "loading": "lookalike.index.stores.edge.EdgeStore.finish",
    "appending": "lookalike.index.checksums.write_record",
    "applying": "lookalike.catalog.draft.Draft.finish",
    "switching": "lookalike.catalog.draft.Draft.publish",
    "sweeping": "lookalike.storage.sweep.remove_spaces",
    "converting features": "lookalike.storage.migration._convert_shard",
    "leaving format 1": "lookalike.storage.migration.Marker",
    "removing format 1": "lookalike.storage.migration._remove_old_files",
}


def die(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)


def main(stage, job, path):
    def progress(now, done, total):
        if now == stage and (done or total is None):
            die()

    # The moments within building and committing, at which no progress is reported.
    if stage in MOMENTS:
        mock.patch(MOMENTS[stage], die).start()
    if stage == "applying":  # With part of the change already in the catalogue.
        mock.patch("lookalike.catalog.draft._WRITES_PER_TRANSACTION", 2).start()

    if job == "index":
        from lookalike_workers.indexing.job import index

        index([path], progress=progress)
    elif job == "put":
        open_collection().put([Mark(str(number), "ACME", path) for number in range(5)])
    elif job == "open":
        open_collection()
    else:
        from lookalike.training.recipe import find_recipe
        from lookalike_workers.retraining import retrain

        retrain([read_labels(path)], find_recipe("tiny"), progress=progress)


if __name__ == "__main__":
    main(*sys.argv[1:])
