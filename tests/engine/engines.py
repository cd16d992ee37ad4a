"""Running one fit through each engine."""

from dtprob import DtprobError, fit


def outcome(data, rules, engine):
    """Everything that must not depend on the engine."""
    try:
        tree = fit(data, rules, engine)
    except DtprobError as error:
        return type(error), str(error)
    return tree, tree.approximations


def agree(data, rules):
    return outcome(data, rules, "compiled") == outcome(data, rules, "plain")
