"""Makes a Typer command of a function whose parameters are declared options, or groups of them."""

import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, dataclass, is_dataclass
from inspect import Parameter
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperCommand

from sqlsq.cli.output import Output
from sqlsq.core.errors import SqlsqError
from sqlsq.core.lazy import imported
from sqlsq.core.options import Declared, Option, declaration, declared


@dataclass(frozen=True)
class Command:
    """`function` is either in `cli`, or makes a run, which is then printed."""

    name: str
    function: str
    summary: str
    details: str = ""
    finds_many: bool = False  # so it takes --top
    takes_dashes: bool = False  # an argument may look like an option, as SQL with a comment does

    def build(self) -> Any:
        function = imported(self.function)
        if self.function.startswith("runs."):
            function = imported("cli.runs:making_a_run")(function, self.finds_many)
        application = typer.Typer(add_completion=False, rich_markup_mode=None)
        application.command(
            self.name,
            cls=_SingleValued,
            help=f"{self.summary}\n\n{self.details}",
            context_settings={"ignore_unknown_options": self.takes_dashes},
        )(_flattened(function))
        return typer.main.get_command(application)


class _SingleValued(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of an option that is given twice, the last value would silently win."""
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(given).items():
            if times > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                ctx.fail(f"{option.opts[0]} takes one value, and is given {times} times.")
        return super().parse_args(ctx, args)


def _flattened(function: Callable[..., None]) -> Callable[..., None]:
    """The same function, with a parameter for each option of its groups."""
    own = [_declared(each) for each in inspect.signature(function).parameters.values()]

    def run(**given: Any) -> None:
        with _errors_as_one_line():
            function(**{each.name: _value(each, given) for each in own})

    # Arguments keep their order. Among options, those of the shell come last.
    shell, *rest = own
    arguments = [each for part in own for each in _options(part) if _is_argument(each)]
    options = [each for part in (*rest, shell) for each in _options(part) if not _is_argument(each)]
    parameters = [*map(_parameter, (*arguments, *options))]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _declared(parameter: Parameter) -> Declared:
    annotation = parameter.annotation
    if is_dataclass(annotation):
        annotation = Annotated[annotation, Option("A group of options.")]
    default = MISSING if parameter.default is Parameter.empty else parameter.default
    return declaration(
        parameter.name, annotation, default, parameter.kind != Parameter.KEYWORD_ONLY
    )


def _members(group: Declared) -> list[Declared]:
    """Those of the group's own class first, as they are the most particular."""
    members = [each for each in declared(group.type).values() if not each.option.python_only]
    own = vars(group.type).get("__annotations__", {})
    return sorted(
        members,
        key=lambda each: (not each.is_positional, is_dataclass(each.type), each.name not in own),
    )


def _options(part: Declared) -> list[Declared]:
    if not is_dataclass(part.type):
        return [part]
    return [option for member in _members(part) for option in _options(member)]


def _value(part: Declared, given: Mapping[str, Any]) -> Any:
    if is_dataclass(part.type):
        group: Any = part.type
        return group(**{member.name: _value(member, given) for member in _members(part)})
    value = given[part.name]
    if part.type is bool and part.flag.startswith("--no-") and not part.name.startswith("no_"):
        return False if value else part.default
    return part.checked(value) if value is not None else part.default


def _is_argument(each: Declared) -> bool:
    return each.is_positional and each.option.flag is None


def _parameter(each: Declared) -> Parameter:
    option, is_required = each.option, each.default is MISSING
    kind: Any = get_args(each.type)[0] if each.is_repeatable else each.type
    kind = kind if kind in (bool, int, float) else str
    help = option.help + (" Repeatable." if each.is_repeatable else "")
    if each.default not in (MISSING, None, (), False):
        help += f" Default {', '.join(each.default) if each.is_repeatable else each.default}."
    metavar = option.metavar or "|".join(each.choices) or None
    if _is_argument(each):
        spelled = typer.Argument(metavar=metavar if is_required else f"[{metavar}]", help=help)
    else:
        spelled = typer.Option(each.flag, metavar=metavar, help=help, envvar=option.envvar)
    default = Parameter.empty if is_required else False if kind is bool else None
    kind = list[kind] if each.is_repeatable else kind
    annotation: Any = Annotated[kind, spelled]
    return Parameter(each.name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


@contextmanager
def _errors_as_one_line() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        raise typer.Exit(1) from None
    except (SqlsqError, OSError, UnicodeError) as error:
        Output().note(f"Error: {error}")
        raise typer.Exit(1) from None
    except MemoryError:
        Output().note("Error: The machine ran out of memory. Try a lower --memory-limit.")
        raise typer.Exit(1) from None
