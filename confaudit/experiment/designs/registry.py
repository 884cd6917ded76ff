"""The table of designs. `--help` and the readers of a plan import it, so every slow import is lazy."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Literal

lazy from numpy.random import Generator

from confaudit.assignment.input_tables import ASSIGNMENT_TABLES, ENTITY_TABLES
from confaudit.errors import ConfauditError, format_truncated_list
lazy from confaudit.assignment.problem import AssignmentOptions, build_problem
lazy from confaudit.experiment.designs.balanced import build_pool, draw_balanced
lazy from confaudit.experiment.designs.draw import Draw
lazy from confaudit.experiment.designs.paired import draw_paired
lazy from confaudit.experiment.designs.random_split import draw_random
lazy from confaudit.venue.model import Venue

type DesignName = Literal["balanced", "paired", "random"]
type Outcome = Literal["scores", "votes"]
type PlannedTest = Literal["all_reviews", "disagreement"]
type DrawFunction = Callable[[Venue, AssignmentOptions, Generator], Draw]

_ALL_TABLES = (*ASSIGNMENT_TABLES, "assignments", "reviews")


@dataclass(frozen=True, kw_only=True)
class Design:
    name: DesignName
    draw: DrawFunction
    required_tables: tuple[str, ...] = _ALL_TABLES
    outcomes: tuple[Outcome, ...] = ("votes",)
    """The outcomes that `planned_test` supports. The first is the default."""
    planned_test: PlannedTest = "disagreement"
    keeps_assignment: bool = False

    @property
    def analyses(self) -> tuple[str, ...]:
        return tuple(get_analysis_name(self.planned_test, outcome) for outcome in self.outcomes)

    def get_tables(self, has_reviewer_table: bool) -> tuple[str, ...]:
        """Without reviewers.csv, the pool is inferred from the large tables of pairs, so all are read."""
        return self.required_tables if has_reviewer_table else _ALL_TABLES

    def resolve_outcome(self, outcome: Outcome | None) -> Outcome:
        if outcome not in (None, *self.outcomes):
            choices = " or ".join(self.outcomes)
            raise ConfauditError(f"The {self.name} design has no outcome {outcome!r}. Choose {choices}.")
        return outcome or self.outcomes[0]


_ALL_DESIGNS = (
    Design(
        name="balanced",
        draw=lambda venue, _, rng: draw_balanced(venue.assignments, build_pool(venue), rng),
        required_tables=(*ENTITY_TABLES, "assignments", "reviews"),
        outcomes=("scores", "votes"),
        planned_test="all_reviews",
        keeps_assignment=True,
    ),
    Design(
        name="paired",
        draw=lambda venue, options, rng: draw_paired(
            build_problem(venue, options), venue.properties.iloc[:, 0], rng
        ),
    ),
    Design(name="random", draw=lambda venue, options, rng: draw_random(build_problem(venue, options), rng)),
)
DESIGNS: frozendict[str, Design] = frozendict({design.name: design for design in _ALL_DESIGNS})
DEFAULT_DESIGN: DesignName = "balanced"


def get_analysis_name(test: PlannedTest, outcome: Outcome) -> str:
    """Return the `analysis` field of the findings of `test` on `outcome`."""
    return "all_reviews_votes" if (test, outcome) == ("all_reviews", "votes") else test


def draw_arms(venue: Venue, name: DesignName, options: AssignmentOptions, rng: Generator) -> Draw:
    """Draw with the design `name`. `reviews_per_paper` and `max_papers` default to assignments.csv's."""
    design, assignments = DESIGNS[name], venue.assignments
    specified = {option: value for option, value in asdict(options).items() if value is not None}
    if design.keeps_assignment and specified:
        raise ConfauditError(
            f"The {name} design keeps assignments.csv unchanged, so it takes no "
            f"{format_truncated_list(specified)}. Pass those options to `confaudit assign`."
        )
    if assignments.empty and "reviews_per_paper" not in specified:
        raise ConfauditError(
            f"The {name} design keeps your assignment, but there is no assignments.csv. Run "
            "`confaudit assign`, or pull or import your existing assignment."
            if design.keeps_assignment
            else f"The {name} design makes its own assignment. Give --reviews-per-paper and --max-papers."
        )
    if len(assignments) and not design.keeps_assignment:
        specified.setdefault("reviews_per_paper", int(assignments["paper"].value_counts().mode().max()))
        specified.setdefault("max_papers", int(assignments["reviewer"].value_counts().max()))
    return design.draw(venue, replace(options, **specified), rng)
