"""symasym export"""

from argparse import Namespace

from symasym.api.derivation import derive
from symasym.cli.options import model_options
from symasym.codegen.export import checked_path
from symasym.errors import UsageError
from symasym.models.load import load_model


def run(args: Namespace) -> None:
    path, options = checked_path(args.out, args.target), model_options(args)
    if args.model is None and args.family is None:
        derive(degree=args.degree, form=args.form, **options).export(path, args.target)
        return
    if args.model is None:
        raise UsageError("--family needs a formula as MODEL")
    model = None if args.family else load_model(args.model, **options)
    if model is not None and len(model.parameters) == 1 and not model.discrete:
        derive(model, degree=args.degree, form=args.form).export(path, args.target)
    else:
        from symasym.inference.export import export, formula_model

        export(model or formula_model(args.model, args.family, options["at"]), args.target, path)
