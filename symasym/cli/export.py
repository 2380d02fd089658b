"""symasym export"""

from argparse import Namespace

from symasym.api.derivation import derive
from symasym.cli.options import model_options
from symasym.codegen.export import checked_path
from symasym.errors import UsageError
from symasym.models.load import load_model


def run(args: Namespace) -> None:
    path, options = checked_path(args.out, args.target), model_options(args)
    if args.family is not None:
        raise UsageError(
            "export takes no formula; type the log-density of one row, with its columns as names"
        )
    model = None if args.model is None else load_model(args.model, **options)
    if model is not None and (len(model.parameters) > 1 or model.discrete):
        from symasym.inference.export import export

        export(model, args.target, path)
    else:
        derive(model, degree=args.degree, form=args.form, **({} if model else options)).export(
            path, args.target
        )
