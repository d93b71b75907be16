"""Score and time `noether transport` on USPS digits and random operators."""

import numpy as np
from scipy import linalg, ndimage

import common
from common import Array, Bench, seconds
from simulated import few_at_a_time


def transport(bench: Bench, *arguments: str | Array) -> None:
    """Run a command, passing each array as a file."""
    words = []
    for i, argument in enumerate(arguments):
        if isinstance(argument, np.ndarray):
            np.save(f"argument{i}.npy", argument)
        words.append(argument if isinstance(argument, str) else f"argument{i}.npy")
    bench.run("transport", *words)


def result(bench: Bench, command: str, *arguments: str | Array) -> Array:
    transport(bench, command, "-m", "model.npz", *arguments, "-o", "result.npy")
    return np.load("result.npy")


def digits(bench: Bench, part: str) -> tuple[Array, Array]:
    """Return the images, from 0 to 1 and padded to 24 x 24, and their labels."""
    table = np.loadtxt(bench.data / f"usps/zip.{part}.gz")
    return np.pad(table[:, 1:].reshape(-1, 16, 16) / 2 + 0.5, [(0, 0), (4, 4), (4, 4)]), table[:, 0]


def move(images: Array, motions: Array, order: int = 3) -> Array:
    """Move each image by its row of rotation, shift x, shift y, scale and shear."""
    centre = np.full(2, (images.shape[1] - 1) / 2)
    moved = []
    for image, (turn, right, down, scale, shear) in zip(images, motions, strict=True):
        back = linalg.expm(-np.array([[scale, shear + turn, down], [shear - turn, scale, right], [0, 0, 0]]))
        offset = centre - back[:2, :2] @ centre + back[:2, 2]
        moved.append(ndimage.affine_transform(image, back[:2, :2], offset, order=order, mode="grid-constant"))
    return np.array(moved)


def turn(images: Array, degrees: float | Array, order: int = 3) -> Array:
    motions = np.zeros((len(images), 5))
    motions[:, 0] = np.radians(degrees)
    return move(images, motions, order)


def eights(bench: Bench) -> Array:
    """Return 1,000 eights: all that there are, and most of them again slightly turned."""
    images, labels = digits(bench, "train")
    return np.concatenate([images[labels == 8], turn(images[labels == 8], 2.5)])[:1000]


def transfer(bench: Bench) -> None:
    rng, before = np.random.default_rng(0), eights(bench)
    after = turn(before, 2.5)
    images, labels = digits(bench, "test")
    others = images[labels != 8][:200]

    def noisy(clean: Array, size: float) -> Array:
        return clean + rng.normal(0, size, clean.shape)

    cases: dict[str, tuple[str | Array, ...]] = {
        "flow field": (before, after),
        "flow field, one pair": (before[:1], after[:1]),
        "flow field, bilinear pairs": (before, turn(before, 2.5, order=1)),
        "flow field, noise 0.05": (noisy(before, 0.05), noisy(after, 0.05)),
        "flow field, noise 0.1": (noisy(before, 0.1), noisy(after, 0.1)),
        "dense": (before, after, "--form", "dense"),
        "dense, flattened": (before.reshape(1000, -1), after.reshape(1000, -1)),
    }
    print("correlation with the truth at 15, 45, 90 and 180 degrees")
    for name, arguments in cases.items():
        transport(bench, "learn", *arguments, "-o", "model.npz")
        shape = (-1, 576) if "flattened" in name else (-1, 24, 24)
        fifteen = np.median(
            result(bench, "infer", before[:100].reshape(shape), turn(before[:100], 15).reshape(shape)), axis=0
        )
        scores = []
        for degrees in (15, 45, 90, 180):
            got = result(bench, "apply", others.reshape(shape), "--by", fifteen[None] * degrees / 15)
            pairs = zip(got, turn(others, degrees), strict=True)
            scores.append(np.mean([np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in pairs]))
        print(f"  {name:28}", *(f"{score:.3f}" for score in scores))


def oneshot(bench: Bench) -> None:
    rng = np.random.default_rng(0)
    (train, train_labels), (test, labels) = digits(bench, "train"), digits(bench, "test")
    motions = few_at_a_time(rng, 2000, 5, 2) * [0.1, 0.7, 0.7, 0.1, 0.1]
    transport(bench, "learn", train[:2000], move(train[:2000], motions), "-o", "model.npz")
    print("one example a digit: accuracy of Noether and of the Euclidean distance")
    for limit in (0, 180):
        queries, scores = turn(test, rng.uniform(-limit, limit, len(test))), []
        for _ in range(20):
            examples = np.array([rng.choice(train[train_labels == digit]) for digit in range(10)])
            flags = ("--examples", examples, "--labels", np.arange(10.0), "-o", "named.csv")
            transport(bench, "classify", "-m", "model.npz", queries, *flags)
            plain = np.argmin([((queries - example) ** 2).sum((1, 2)) for example in examples], axis=0)
            named = np.loadtxt("named.csv", delimiter=",", skiprows=1, usecols=0)
            scores.append([np.mean(named == labels), np.mean(plain == labels)])
        print(f"  turned up to {limit:3} degrees", np.mean(scores, axis=0).round(3))


def autograd(psi: Array, before: Array, after: Array) -> None:
    """Infer as the published code does: Nesterov steps through matrix_exp, with a soft threshold."""
    import torch

    operators, x0, x1 = (torch.from_numpy(a).float() for a in (psi, before, after))
    c = torch.zeros(len(x0), len(psi), requires_grad=True)
    optimiser = torch.optim.SGD([c], lr=0.01, momentum=0.9, nesterov=True)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimiser, 0.985)
    for _ in range(800):
        last = c.detach().clone()
        optimiser.zero_grad()
        moved = torch.einsum("pij,pj->pi", torch.matrix_exp(torch.tensordot(c, operators, 1)), x0)
        (moved - x1).square().sum().backward()
        optimiser.step()
        c.data = torch.nn.functional.softshrink(c.data, 0.05 * schedule.get_last_lr()[0])
        schedule.step()
        if torch.dist(c, last) < 1e-5 * last.norm():
            return


def race(bench: Bench, name: str, before: Array, after: Array, batch: int, strength: float) -> None:
    """Strength is the length of Psi x at which the peer's step size works well."""
    transport(bench, "learn", before, after, "-o", "model.npz")
    np.save("before.npy", before)
    np.save("after.npy", after)
    ours = bench.best(*"transport infer -m model.npz before.npy after.npy -o c.npy".split()).seconds / len(before)
    psi, x0, x1 = result(bench, "export"), before[:batch].reshape(batch, -1), after[:batch].reshape(batch, -1)
    psi *= strength / np.linalg.norm(psi @ x0.T, axis=1).mean(axis=1)[:, None, None]
    autograd(psi[:1, :2, :2], x0[:, :2], x0[:, :2])  # loads PyTorch
    theirs = seconds(lambda: autograd(psi, x0, x1)) / batch
    print(f"  {name:24} {ours * 1e6:.1f} us, PyTorch {theirs * 1e3:.0f} ms, ratio {theirs / ours:,.0f}")


def speed(bench: Bench) -> None:
    print("inference, for one pair")
    rng, upright = np.random.default_rng(0), eights(bench)
    before, after = (np.tile(images[:, 4:20, 4:20], (10, 1, 1)) for images in (upright, turn(upright, 2.5)))
    race(bench, "16 x 16 images", before, after, 1, 3)
    psi, x = rng.normal(0, 1 / 32, (16, 32, 32)), rng.normal(size=(4000, 32))
    y = np.einsum("pij,pj->pi", linalg.expm(np.tensordot(1.5 * few_at_a_time(rng, 4000, 16, 3), psi, 1)), x)
    race(bench, "32 values, 16 operators", x, y + rng.normal(0, 0.01, x.shape), 50, 1)


if __name__ == "__main__":
    common.main(__doc__, common.named(transfer, oneshot, speed))
