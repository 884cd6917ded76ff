"""Convert the results of the hypothesis tests in `stats` to findings, none of them marked as planned."""

from dataclasses import dataclass, replace

from msgspec import UNSET

from confaudit.analysis.experiment.details import AllReviewsDetails, DisagreementDetails, SignificanceDetails
from confaudit.analysis.findings import Details, Finding, Verdict, create_too_few_finding
from confaudit.experiment.designs.registry import Outcome
from confaudit.stats.experiment.all_reviews import GroupEffect
from confaudit.stats.experiment.attrition import AttritionEffect
from confaudit.stats.experiment.disagreement import DisagreementEffect
from confaudit.stats.experiment.hypothesis_results import Effect, Untestable

_ONE_SIDE = " on one side of the property"
_EXPLAINABLE_REASON = (
    "One arm scored all papers differently, or gave more weight to quality, and that alone could produce "
    "this result, because the same shift can move the scores of the two groups by different amounts."
)


@dataclass(frozen=True)
class FindingBuilder:
    venue: str
    alpha: float

    def build_all_reviews(
        self, subject: str, effect: GroupEffect | Untestable, outcome: Outcome, *, withhold_shifts: bool
    ) -> Finding:
        analysis = "all_reviews" if outcome == "scores" else "all_reviews_votes"
        if isinstance(effect, Untestable):
            return create_too_few_finding(
                self.venue, analysis, subject, _describe_untestable(effect, _ONE_SIDE)
            )
        details = AllReviewsDetails(
            alpha=self.alpha,
            group_papers=effect.group_paper_count,
            other_papers=effect.other_paper_count,
            # Unrounded, these and the arm shift would reveal the papers whose property is unknown.
            shift_in_group=None if withhold_shifts else round(effect.group_shift, 2),
            shift_in_rest=None if withhold_shifts else round(effect.other_shift, 2),
            candidates=effect.candidate_count,
            reason=_EXPLAINABLE_REASON if effect.is_explainable else UNSET,
            explained_by="arm_shift" if effect.is_explainable else UNSET,
        )
        verdict = "explainable" if effect.is_explainable else self._get_verdict(effect.p_adjusted)
        finding = self._build_finding(analysis, subject, effect, details)
        return replace(finding, p_adjusted=effect.p_adjusted, verdict=verdict)

    def build_arm_shift(self, outcome: Outcome, effect: Effect | Untestable) -> Finding:
        if isinstance(effect, Untestable):
            return create_too_few_finding(self.venue, "arm_shift", outcome, _describe_untestable(effect, ""))
        finding = self._build_finding("arm_shift", outcome, effect, SignificanceDetails(alpha=self.alpha))
        return replace(finding, verdict=self._get_verdict(effect.p_value))

    def build_attrition(self, subject: str, effect: AttritionEffect | None) -> Finding:
        if effect is None:
            reason = f"Too few reviews are missing, or too few papers are{_ONE_SIDE}."
            return create_too_few_finding(self.venue, "attrition_test", subject, reason)
        finding = self._build_finding(
            "attrition_test", subject, effect, SignificanceDetails(alpha=self.alpha)
        )
        return replace(finding, p_adjusted=effect.p_adjusted, verdict=self._get_verdict(effect.p_adjusted))

    def build_disagreement(self, subject: str, effect: DisagreementEffect | Untestable) -> Finding:
        """Return a finding without a verdict: the correction over all properties sets it."""
        if effect is Untestable.TOO_FEW_PAPERS:
            return create_too_few_finding(
                self.venue, "disagreement", subject, f"Too few papers{_ONE_SIDE} have a pair."
            )
        if effect is Untestable.NO_DISAGREEMENT:
            return create_too_few_finding(
                self.venue, "disagreement", subject, f"No pair of reviewers disagrees{_ONE_SIDE}."
            )
        details = DisagreementDetails(
            alpha=self.alpha,
            group_pairs=effect.group_pair_count,
            other_pairs=effect.other_pair_count,
            disagreements=effect.disagreement_count,
        )
        return self._build_finding("disagreement", subject, effect, details)

    def build_tomkins(self, subject: str, effect: Effect | None) -> Finding:
        if effect is None:
            reason = "Too few papers have reviews from both arms to fit the model."
            return create_too_few_finding(self.venue, "tomkins", subject, reason)
        return self._build_finding("tomkins", subject, effect, SignificanceDetails(alpha=self.alpha))

    def _get_verdict(self, p_value: float) -> Verdict:
        return "association" if p_value <= self.alpha else "inconclusive"

    def _build_finding(self, analysis: str, subject: str, effect: Effect, details: Details) -> Finding:
        finding = Finding(self.venue, analysis, subject, effect.estimate, effect.ci_low, effect.ci_high)
        return replace(finding, p_value=effect.p_value, n=effect.sample_size, details=details.to_dict())


def _describe_untestable(cause: Untestable, scope: str) -> str:
    if cause is Untestable.TOO_FEW_PAPERS:
        return f"Too few papers{scope} have reviews from both arms."
    return f"The reviewers of every paper{scope} agree exactly, so the arms cannot be compared."
