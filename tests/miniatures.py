"""Miniature copies of the published data sets: three classes, each with 2 + 2 images."""

import numpy as np
from scipy.io import savemat

from tests.pictures import logo

# The number, class and brand of each image, and whether it is for training.
IMAGES = [
    (4 * group + place + 1, group + 1, brand, place < 2)
    for group, brand in enumerate(("apple", "nike", "github"))
    for place in range(4)
]


def _draw(root, path_of):
    for image in IMAGES:
        path = root / path_of(*image)
        path.parent.mkdir(parents=True, exist_ok=True)
        logo(image[2], side=140 + image[0]).save(path)


def _list(path, line_of, keep=lambda train: True):
    path.write_text("".join(f"{line_of(*image)}\n" for image in IMAGES if keep(image[3])))


def metu(root):
    _draw(
        root,
        lambda n, g, b, train: (
            f"930k_logo_v3/{n}.jpg" if train else f"new_queryset_allinone/{n}-{g}.jpg"
        ),
    )


def cub(root):
    _draw(root, lambda n, g, b, train: f"images/00{g}.{b}/{n}.jpg")
    _list(root / "images.txt", lambda n, g, b, train: f"{n} 00{g}.{b}/{n}.jpg")
    _list(root / "image_class_labels.txt", lambda n, g, b, train: f"{n} {g}")
    _list(root / "train_test_split.txt", lambda n, g, b, train: f"{n} {int(train)}")


def dogs(root):
    _draw(root, lambda n, g, b, train: f"Images/n0{g}-{b}/{n}.jpg")
    for name, wanted in (("train", True), ("test", False)):
        rows = [(f"n0{g}-{b}/{n}", g) for n, g, b, train in IMAGES if train == wanted]
        names, labels = np.array(rows, object).T[..., None]
        savemat(
            root / f"{name}_list.mat", {"annotation_list": names, "labels": labels.astype("u1")}
        )


def flowers(root):
    root /= "flowers-102"
    _draw(root, lambda n, g, b, train: f"jpg/image_{n:05}.jpg")
    savemat(root / "imagelabels.mat", {"labels": [g for _, g, _, _ in IMAGES]})
    sets = {"trnid": [1, 5, 9], "valid": [2, 6, 10], "tstid": [3, 4, 7, 8, 11, 12]}
    savemat(root / "setid.mat", sets)


def aircraft(root):
    root /= "fgvc-aircraft-2013b/data"
    _draw(root, lambda n, g, b, train: f"images/{n:07}.jpg")
    (root / "variants.txt").write_text("Model apple\nModel nike\nModel github\n")
    for name, keep in (("trainval", bool), ("test", lambda train: not train)):
        _list(root / f"images_variant_{name}.txt", lambda n, g, b, train: f"{n:07} Model {b}", keep)


def cars(root):
    root /= "stanford_cars"
    _draw(root, lambda n, g, b, train: f"cars_{'train' if train else 'test'}/{n:05}.jpg")
    (root / "devkit").mkdir()
    savemat(root / "devkit/cars_meta.mat", {"class_names": np.array(["a", "b", "c"], object)})
    for name, wanted in (("devkit/cars_train_annos", True), ("cars_test_annos_withlabels", False)):
        rows = [(g, f"{n:05}.jpg") for n, g, _, train in IMAGES if train == wanted]
        savemat(
            root / f"{name}.mat", {"annotations": np.array(rows, [("class", "O"), ("fname", "O")])}
        )


def cars_in_one_folder(root):
    _draw(root, lambda n, g, b, train: f"car_ims/{n:06}.jpg")
    rows = [(f"car_ims/{n:06}.jpg", 1, 1, 99, 99, g, int(not train)) for n, g, _, train in IMAGES]
    names = "relative_im_path", "bbox_x1", "bbox_y1", "bbox_x2", "bbox_y2", "class", "test"
    savemat(root / "cars_annos.mat", {"annotations": np.array(rows, [(x, "O") for x in names])})


def split_folders(root):
    _draw(root, lambda n, g, b, train: f"{'train' if train else 'test'}/{b}/{n}.jpg")


def class_folders(root):
    _draw(root, lambda n, g, b, train: f"{b}/{n}.jpg")
