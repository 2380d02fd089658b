"""symasym report"""

from argparse import Namespace

from symasym.api.derivation import derive
from symasym.cli.options import model_options
from symasym.reports.latex.document import document_format


def run(args: Namespace) -> None:
    document_format(args.out)  # a wrong ending is refused before the work
    derivation = derive(args.model, degree=args.degree, form=args.form, **model_options(args))
    derivation.report(args.out, body_only=args.body_only)
