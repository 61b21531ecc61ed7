"""`retrain --preset distilled` on 50,662 images that the default encoder has indexed."""

import shutil

from benchmarks.common import BUILD, EXTRA, brandmarks, report, run_lookalike


def main() -> None:
    data, home = brandmarks(EXTRA), BUILD / "retraining-home"
    run_lookalike(home, "index", data / "images", "--encoder=marks")
    # `trained distilled` makes this very run, so `retrain` can go on from its end.
    if (run := BUILD / "trained/distilled").exists():
        shutil.copytree(run, home / "collections/default/retraining", dirs_exist_ok=True)
    labels = data / "redrawn.csv", data / "motifs.csv"
    [outcome], seconds = run_lookalike(home, "retrain", *labels, "--preset=distilled")
    rows = (
        (side["encoder"], *side["map"].values(), *side["nar"].values())
        for side in (outcome["live"], outcome["candidate"])
    )
    report(("", "`redrawn` mAP", "`motifs` mAP", "`redrawn` NAR", "`motifs` NAR"), *rows)
    print(f"\nPromoted: {outcome['promoted']}, after {seconds:.0f} s: {outcome['reason']}.")


if __name__ == "__main__":
    main()
