"""symasym infer"""

import json
import warnings
from argparse import Namespace
from pathlib import Path

from symasym.api.fit import FitWarning, infer
from symasym.cli.options import model_options
from symasym.reports.fit_json import fit_json
from symasym.reports.fit_plot import fit_figure, plot_format, save_figure
from symasym.reports.fit_terminal import fit_text


def run(args: Namespace) -> None:
    if args.plot:
        plot_format(Path(args.plot))
    if args.report:
        from symasym.reports.fit_latex import write_fit_report
        from symasym.reports.latex.document import document_format

        document_format(args.report)
    with warnings.catch_warnings(action="ignore", category=FitWarning):  # The summary has them as notes.
        fit = infer(
            args.model,
            args.data,
            family=args.family,
            interest=args.interest,
            discrete=args.discrete,
            drop_missing=args.drop_missing,
            **model_options(args),
        )
    summary = fit.summary(args.level, args.test or (), args.posterior)
    formulas = fit.formulas if args.formulas else None
    if args.json:
        output = json.dumps(fit_json(summary, formulas), indent=2, allow_nan=False)
    else:
        output = fit_text(summary, formulas)
    if args.plot:
        save_figure(fit_figure(summary), Path(args.plot))
    if args.report:
        write_fit_report(summary, Path(args.report))
    print(output)
