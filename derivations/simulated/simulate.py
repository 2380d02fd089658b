"""Write rents.csv: 20 simulated flats, with Student t errors on 5 degrees of freedom."""

from pathlib import Path

import numpy as np


def rents() -> str:
    random = np.random.default_rng(3)
    area, age = random.integers(30, 120, 20), random.integers(0, 60, 20)
    distance = random.uniform(0.5, 12, 20).round(1)
    rent = 400 + 9 * area - 2 * age - 15 * distance + 60 * random.standard_t(5, 20)
    rows = ("{:.0f},{},{},{}\n".format(*row) for row in zip(rent, area, age, distance, strict=True))
    return "rent,area,age,distance\n" + "".join(rows)


if __name__ == "__main__":
    Path(__file__).with_name("rents.csv").write_text(rents())
