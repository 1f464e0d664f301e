"""Every other feature: from Python and from the command line, on both backends, at two sizes."""

import csv
import random
import sys

from measure import duration, heading, race, row

import minilin

ROWS = 10_000
PLAIN = {"y": "y", "x": ["a", "b"]}
FITS = {
    "plain": {},
    "categories": {"x": ["a", "g"]},
    "weights": {"weights": "w"},
    "uncertainty": {"uncertainty": "w"},
    "missing values": {"x": ["a", "gaps"]},
    "logarithm": {"x": ["a", "log(w)"]},
    "dates": {"x": ["a", "day"]},
    "degree 10": {"x": ["a"], "degree": 10},
    **{
        name: {"solver": name}
        for name in ("gradient-descent", "alternating", "momentum", "stochastic", "qr", "textbook")
    },
}


def write_table(path, rows, seed, width=0):
    rng = random.Random(seed)
    with open(path, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*(f"v{j}" for j in range(width)), "a", "b", "w", "gaps", "g", "day", "y"])
        for _ in range(rows):
            *more, a, b, noise = (round(rng.gauss(0, 1), 5) for _ in range(width + 3))
            gaps, day = (
                "" if rng.random() < 0.02 else b,
                f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            )
            y = round(1 + 2 * a - b + noise, 5)
            writer.writerow(
                [*more, a, b, round(rng.uniform(1, 2), 2), gaps, rng.choice("pqrst"), day, y]
            )
    return path


def words(model):
    for name, value in model.items():
        yield "-" * min(len(name), 2) + name
        yield from value if isinstance(value, list) else [value]


def jobs(path, wide, folder, backend):
    """Each feature as a function and as a command. Both start from the file."""

    def fit(source=path, **model):
        return minilin.fit(source, **{**PLAIN, **model}, missing="drop", backend=backend)

    def command(name, *more, source=path, **model):
        options = [*words({**PLAIN, **model}), "--backend", backend]
        return [sys.executable, "-m", "minilin", name, source, *options, *more]

    for name, model in FITS.items():
        yield f"fit: {name}", lambda model=model: str(fit(**model)), command("fit", **model)
    many = [name for name in minilin.read_table(wide) if name.startswith("v")]
    yield (
        "fit: 1,000 rows, 20 then 200 columns",
        lambda: str(fit(wide, x=many)),
        command("fit", source=wide, x=many),
    )
    fit().save(model := folder / "model.json")
    yield (
        "predict",
        lambda: minilin.load(model).forecast(path),
        [sys.executable, "-m", "minilin", "predict", model, path],
    )
    for kind in "fit", "residuals", "surface", "section", "contour", "history":
        yield (
            f"plot: {kind}",
            lambda kind=kind: fit().plot(kind).svg(),
            command("plot", "--kind", kind, "--out", folder / "c.svg"),
        )
    yield "explain", lambda: minilin.explain(fit()).text, command("explain")
    yield (
        "check",
        lambda: str(minilin.check(fit(), [0.9, 1.8, -0.9])),
        command("check", "--theta", 0.9, 1.8, -0.9),
    )
    yield "compare", lambda: str(minilin.compare(fit())), command("compare")
    yield "lesson", lambda: minilin.lesson(fit()), command("lesson", "--out", folder / "page.html")


def run(folder, seed):
    cells = {}
    for backend in "pure", "numpy":
        for scale in 1, 10:
            path = write_table(folder / "long.csv", ROWS * scale, seed)
            wide = write_table(folder / "wide.csv", 1000, seed, 20 * scale)
            for name, function, command in jobs(path, wide, folder, backend):
                results = race({"python": function, "command": command}, 0.5, memory=False)
                for door, result in results.items():
                    cells.setdefault(name, {}).setdefault((backend, door), []).append(result)
    doors = list(next(iter(cells.values())))
    heading(f"{ROWS:,} → {10 * ROWS:,} rows", *map(", ".join, doors), "MiB (pure)", "MiB (numpy)")
    for name, results in cells.items():
        times = (" → ".join(duration(result.seconds) for result in results[door]) for door in doors)
        memory = (
            " → ".join(f"{r.mebibytes:.0f}" for r in results[b, "command"])
            for b in ("pure", "numpy")
        )
        row(name, *times, *memory)
