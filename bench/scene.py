"""Score and time `noether scene` beside OpenCV, the textbook formula and plain blurring."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import common
from common import Bench

Array = NDArray[np.float32]
Cues = dict[str, Array]
Flow = Callable[[Array, Array], Array]

INNER = np.s_[:, 8:-8, 8:-8]
PEERS: dict[str, Flow] = {
    "Farneback": lambda a, b: cv2.calcOpticalFlowFarneback(a, b, None, 0.5, 5, 15, 3, 5, 1.2, 0),
    "DIS fast": partial(cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST).calc, flow=None),
    "DIS medium": partial(cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc, flow=None),
}


def learn(bench: Bench) -> None:
    videos = (bench.data / f"video/{name}.mp4" for name in ("box", "cup"))
    bench.run("scene", "learn", *videos, "--size", "200", "-o", "model.npz")


def frames(bench: Bench, name: str, most: int) -> Array:
    """Return the central square of a video, grey, at 200 x 200."""
    video = cv2.VideoCapture(str(bench.data / f"video/{name}.mp4"))
    out: list[Array] = []
    while len(out) < most and (read := video.read())[0]:
        grey = cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY)
        side = min(grey.shape)
        top, left = ((n - side) // 2 for n in grey.shape)
        out.append(cv2.resize(grey[top : top + side, left : left + side], (200, 200), interpolation=cv2.INTER_AREA))
    return np.array(out)


def measure(bench: Bench, clip: Array) -> Cues:
    np.save("clip.npy", clip)
    bench.run("scene", "cues", "clip.npy", "-o", "cues.npz")
    return dict(np.load("cues.npz"))


def run(bench: Bench, command: str, cues: Cues, *flags: str) -> Cues:
    np.savez("given.npz", allow_pickle=False, **cues)
    bench.run("scene", command, "-m", "model.npz", "given.npz", *flags, "-o", "out.npz")
    return dict(np.load("out.npz"))


def error(guess: Array, truth: Array) -> float:
    return float(np.mean((guess - truth)[INNER] ** 2))


def r2(guess: Array, truth: Array) -> float:
    return 1 - error(guess, truth) / float(truth[INNER].var())


def along(vectors: Array, direction: Array) -> Array:
    length = np.maximum((direction**2).sum(-1, keepdims=True), 1e-12)
    return direction * (vectors * direction).sum(-1, keepdims=True) / length


def infer(bench: Bench) -> None:
    learn(bench)
    true = measure(bench, frames(bench, "realshort", 99))

    def cue(wanted: str, given: str, *flags: str) -> Array:
        return run(bench, "infer", {name: true[name] for name in given}, "--cue", wanted, *flags)[wanted]

    formula = -(true["F"] * true["G"]).sum(-1)
    print(f"V from G and F: R2 {r2(cue('V', 'GF'), true['V']):.3f}; the formula {r2(formula, true['V']):.3f}")
    print(f"V from I: R2 {r2(cue('V', 'I'), true['V']):.3f}")
    print(f"G from I: R2 {r2(cue('G', 'I'), true['G']):.6f}")
    print(f"G along the motion from V and F: R2 {r2(cue('G', 'VF'), along(true['G'], true['F'])):.3f}")
    edges = np.linalg.norm(true["G"], axis=-1, keepdims=True) > 2
    normal = r2(cue("F", "VG", "--window", "1") * edges, along(true["F"], true["G"]) * edges)
    print(f"normal flow from V and G, where |G| > 2: R2 {normal:.3f}")
    missed, moved = (np.linalg.norm(f, axis=-1)[INNER].mean() for f in (cue("F", "VG") - true["F"], true["F"]))
    print(f"F from V and G: endpoint error {missed:.3f} px of {moved:.3f}")
    print(f"I from G: {10 * np.log10(255**2 / (cue('I', 'G') - true['I']).var(axis=(1, 2)).mean()):.1f} dB")


def flow(bench: Bench) -> None:
    learn(bench)
    for folder in sorted((bench.data / "middlebury").iterdir()):
        paths = [folder / "frame10.png", folder / "frame11.png"]
        a, b = (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths)
        truth = cv2.readOpticalFlow(str(folder / "flow10.flo"))
        bench.run("scene", "flow", "-m", "model.npz", *paths, "-o", "flow.npy")
        flows = {"scene flow": np.load("flow.npy"), "scene cues": measure(bench, np.stack([a, b]))["F"][0]}
        flows |= {name: peer(a, b) for name, peer in PEERS.items()}
        known = np.abs(truth).max(2) < 1e8
        errors = (f"{name} {np.linalg.norm(f - truth, axis=2)[known].mean():.3f}" for name, f in flows.items())
        print(f"{folder.name}, endpoint error:", ", ".join(errors))


def gain(clean: Array, noisy: Array, truth: Array) -> float:
    return 10 * float(np.log10(error(noisy, truth) / error(clean, truth)))


def best_blur(noisy: Array, truth: Array) -> float:
    """Return the gain of the Gaussian blur that does best, chosen with the answer in hand."""
    widths = np.geomspace(0.3, 10, 24)
    return max(gain(np.array([cv2.GaussianBlur(f, (0, 0), w) for f in noisy]), noisy, truth) for w in widths)


def with_noise(values: Array, level: float, rng: np.random.Generator) -> Array:
    return values + level * rng.standard_normal(values.shape, np.float32)


def denoise(bench: Bench) -> None:
    learn(bench)
    true, rng = measure(bench, frames(bench, "realshort", 13)), np.random.default_rng(0)
    cases: list[dict[str, float]] = [{"V": 5}, {"I": 10, "G": 1}, {"F": 0.5}, {"I": 10, "V": 5, "G": 2.5, "F": 0.5}]
    for levels in cases:
        noisy = true | {name: with_noise(true[name], level, rng) for name, level in levels.items()}
        clean = run(bench, "denoise", noisy)
        for name in levels:
            alone = run(bench, "denoise", {name: noisy[name]})[name]
            ours, own = (gain(c, noisy[name], true[name]) for c in (clean[name], alone))
            blur = best_blur(noisy[name], true[name])
            print(f"noise {levels}: {name} gains {ours:.1f} dB; without the other cues {own:.1f}; best blur {blur:.1f}")


def camera(bench: Bench) -> None:
    learn(bench)
    for name in ("realshort", "box", "cup"):
        true = frames(bench, name, 30).astype(np.float32)
        for level in (5, 10, 25):
            noisy = with_noise(true, level, np.random.default_rng(0))
            np.save("noisy.npy", noisy)
            bench.run("scene", "denoise", "-m", "model.npz", "noisy.npy", "-o", "clean.npy")
            ours, blur = gain(np.load("clean.npy"), noisy, true), best_blur(noisy, true)
            print(f"{name}, camera noise {level}: gains {ours:.1f} dB; best blur {blur:.1f}")


def afresh(job: Callable[[], float]) -> float:
    """Return the median of three times. Replacing an old output would add the file system's work."""
    times = []
    for _ in range(3):
        Path("timed.npz").unlink(missing_ok=True)
        times.append(job())
    return float(np.median(times))


def speed(bench: Bench) -> None:
    learn(bench)

    def opencv(peer: Flow) -> None:
        clip = np.load("clip.npy")
        smooth = np.array([cv2.GaussianBlur(f, (9, 9), 1.41) for f in clip.astype(np.float32)])
        mean = (smooth[1:] + smooth[:-1]) / 2
        gradients = [np.dstack([cv2.Sobel(f, -1, 1, 0), cv2.Sobel(f, -1, 0, 1)]) for f in mean]
        flows = [peer(a, b) for a, b in zip(clip, clip[1:], strict=False)]
        np.savez("timed.npz", I=mean, V=np.diff(smooth, axis=0), G=gradients, F=flows)

    np.save("clip.npy", frames(bench, "box", 401))
    times = {"scene cues": afresh(lambda: bench.run("scene", "cues", "clip.npy", "-o", "timed.npz").seconds)}
    times |= {name: afresh(partial(common.seconds, partial(opencv, peer))) for name, peer in PEERS.items()}
    for name, seconds in times.items():
        print(f"all four cues, file to file, {name}: {400 / seconds:.0f} frames a second")

    def flows(peer: Flow) -> None:
        clip = np.load("clip.npy")
        np.savez("timed.npz", F=[peer(a, b) for a, b in zip(clip, clip[1:], strict=False)])

    learned = ["infer", "-m", "model.npz", "clip.npy", "--cue", "F", "--from", "frames", "-o", "timed.npz"]
    times = {"scene infer": afresh(lambda: bench.run("scene", *learned).seconds)}
    times |= {name: afresh(partial(common.seconds, partial(flows, peer))) for name, peer in PEERS.items()}
    for name, seconds in times.items():
        print(f"flow alone, file to file, {name}: {400 / seconds:.0f} frames a second")


if __name__ == "__main__":
    common.main(__doc__, common.named(infer, flow, denoise, camera, speed))
