"""symasym derive"""

import json
from argparse import Namespace

from symasym.api.derivation import derive
from symasym.cli.options import model_options


def run(args: Namespace) -> None:
    derivation = derive(args.model, degree=args.degree, form=args.form, **model_options(args))
    if args.json:
        print(json.dumps(derivation.as_json(), indent=1, allow_nan=False))
    else:
        print(derivation.summary(steps=args.steps, results=args.results))
    derivation.require_checks(results=args.json or args.results)
