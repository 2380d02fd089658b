"""symasym export"""

from argparse import Namespace

from symasym.api.derivation import derive
from symasym.cli.options import model_options
from symasym.codegen.export import checked_path, export
from symasym.errors import UsageError
from symasym.models.domain import switches
from symasym.models.load import load_model
from symasym.models.model import Model
from symasym.theory.estimate import solve_score
from symasym.theory.expansion import check_request
from symasym.theory.score import ScoreEquation


def run(args: Namespace) -> None:
    path, options = checked_path(args.out, args.target), model_options(args)
    if args.model is None and args.family is None:
        derive(degree=args.degree, form=args.form, **options).export(path, args.target)
        return
    if args.model is None:
        raise UsageError("--family needs a formula as MODEL")
    model = None if args.family else load_model(args.model, **options)
    if model is not None and len(model.parameters) == 1 and not model.discrete:
        check_request(model, args.degree, args.form)
        derive(_in_one_piece(model), degree=args.degree, form=args.form)  # to refuse what has no expansion
        export(model, args.degree, args.form, args.target, path)
    else:
        from symasym.inference import export as several

        several.export(
            model or several.formula_model(args.model, args.family, options["at"]), args.target, path
        )


def _in_one_piece(model: Model) -> Model:
    """A density in pieces is derived at a trial point. The exported code chooses the piece for each y."""
    equation = ScoreEquation(model)
    if equation.given != model.variable or not switches(equation.log_density):
        return model
    return model.replace(at={**model.at, **solve_score(equation).witness})
