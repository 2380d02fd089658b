"""House prices: a linear regression with Student t errors on 5 degrees of freedom.

    python derivations/houses/analysis.py houses.csv [report.pdf]

The data are the 26 houses of Sen and Srivastava (1990), Regression Analysis, Exhibit 2.2, with the columns
price, bdroom, floor, rooms and front. They do not ship with symasym.
"""

import argparse

import symasym


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Inference for the effect of frontage on house prices.")
    parser.add_argument("data", help="the path of the CSV file")
    parser.add_argument("report", nargs="?", help="a .tex or .pdf file to write")
    args = parser.parse_args(arguments)
    fit = symasym.infer("price ~ bdroom + floor + rooms + front", args.data, family="t(df=5)")
    frontage = fit.about("front")
    print(fit, frontage.table(tests=[0]), fit.about("log(scale)"), sep="\n\n")
    if args.report:
        frontage.report(args.report, tests=[0])


if __name__ == "__main__":
    main()
