"""Two observations from a tilted logistic. No pivot has a closed form, so V comes from quadrature."""

from pathlib import Path

import symasym

FOLDER = Path(__file__).parent


def main() -> None:
    fit = symasym.infer(FOLDER / "model.toml", FOLDER / "data.csv")
    print(fit.table(tests=[-1, -0.5, 0, 1], posterior="matching"))
    print("\nV = ({:.6f}, {:.6f})".format(*fit.V[:, 0]))
    print("\n theta  phi(theta)  beta(theta)     prior")
    for theta in -1, -0.5, 0, 0.5, 1:
        print(
            f"{theta:6}  {fit.phi(theta)[0]:10.5f}  {fit.location(theta)[0]:11.5f}  {fit.prior(theta):8.5f}"
        )


if __name__ == "__main__":
    main()
