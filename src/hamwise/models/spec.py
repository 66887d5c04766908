"""Models by name: `ppm:order=4,adaptive=false` and the like."""

from __future__ import annotations

from hamwise.errors import UsageError
from hamwise.options import resolve, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.base import Model, Recall
    from hamwise.models.tables import Tables

#: Each model's module and class. Only the chosen one is imported.
MODELS = {
    "cascade": ("hamwise.models.cascade.model", "Cascade"),
    "ppm": ("hamwise.models.compression.model", "Ppm"),
    "ctw": ("hamwise.models.compression.model", "Ctw"),
    "cgp": ("hamwise.models.ngrams.cgp", "Cgp"),
    "esp": ("hamwise.models.ngrams.esp", "Esp"),
    "cpr": ("hamwise.models.ngrams.cpr", "Cpr"),
}


class Spec:
    """A kind of model with its settings."""

    def __init__(self, name: str, kind: type[Model], given: dict[str, str]) -> None:
        self.name = name
        self.kind = kind
        self.options = resolve(kind.OPTIONS, given)

    @staticmethod
    def parse(text: str) -> Spec:
        name, _, settings = (piece.strip() for piece in text.lower().partition(":"))
        if name not in MODELS:
            raise unknown("model", name, MODELS)
        module, class_name = MODELS[name]
        kind = getattr(__import__(module, fromlist=[class_name]), class_name)
        pairs = (setting.partition("=") for setting in settings.split(",") if setting.strip())
        try:
            return Spec(name, kind, {key: value for key, _, value in pairs})
        except UsageError as error:
            raise UsageError(f"Model {name}: {error}") from None

    def build(self, tables: Tables, recall: Recall) -> Model:
        return self.kind(self.options, tables, recall)

    def __str__(self) -> str:
        """The shortest text that parses to this spec."""
        changed = ",".join(
            f"{name}={str(value).lower()}"
            for name, value in self.options.items()
            if value != self.kind.OPTIONS[name].default
        )
        return f"{self.name}:{changed}" if changed else self.name
