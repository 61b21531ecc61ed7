"""A job that is killed outright at some stage: python -m tests.doomed STAGE index|retrain PATH."""

import os
import signal
import sys

from lookalike import read_labels
from lookalike.collections import collection


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def main(stage, job, path):
    def progress(now, done, total):
        if now == stage and (done or total is None):
            die()

    # The moments within building and publishing, at which no progress is reported.
    if stage == "loading":
        from lookalike.index.stores.edge import EdgeStore

        EdgeStore.finish = die
    elif stage == "switching":
        collection.write_record = die
    elif stage == "sweeping":
        collection.sweep_features = die

    if job == "index":
        from lookalike_workers.indexing.job import index

        index([path], progress=progress)
    else:
        from lookalike.training.recipe import find_recipe
        from lookalike_workers.retraining import retrain

        retrain([read_labels(path)], find_recipe("tiny"), progress=progress)


if __name__ == "__main__":
    main(*sys.argv[1:])
