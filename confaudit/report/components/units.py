"""The number format of each kind of estimate."""

from dataclasses import dataclass

from confaudit.report.components.formatting import MINUS, MISSING_VALUE


@dataclass(frozen=True)
class Unit:
    """The number format of one kind of estimate. Calling it formats a value."""

    digits: int = 2
    signed: bool = False
    scale: float = 1
    suffix: str = ""
    name: str = ""
    """What follows the number in a sentence."""

    def __call__(self, value: float | None) -> str:
        if value is None:
            return MISSING_VALUE
        magnitude = self.format_magnitude(value)
        if not magnitude.strip("0.,%"):
            return magnitude
        return (MINUS if value < 0 else "+" if self.signed else "") + magnitude

    def format_magnitude(self, value: float) -> str:
        return f"{abs(value) * self.scale:,.{self.digits}f}{self.suffix}"

    def format_amount(self, value: float) -> str:
        """The absolute value with the name of the unit: "0.25 score points"."""
        return f"{self.format_magnitude(value)} {self.name}".rstrip()

    def format_interval(self, low: float | None, high: float | None) -> str:
        if low is None and high is None:
            return MISSING_VALUE
        if low is None:
            return f"up to {self(high)}"
        return f"{self(low)} or more" if high is None else f"{self(low)} to {self(high)}"

    def format_tick(self, value: float) -> str:
        return f"{round(value * self.scale, 9) + 0:,g}{self.suffix}".replace("-", MINUS)


NUMBER = Unit()
SIGNED = Unit(signed=True)
COUNT = Unit(digits=0)
POINTS = Unit(signed=True, name="score points")
SHARE = Unit(digits=1, scale=100, suffix="%")
ROUNDED_SHARE = Unit(digits=0, scale=100, suffix="%")
SHARE_GAP = Unit(digits=1, signed=True, scale=100, name="percentage points")
