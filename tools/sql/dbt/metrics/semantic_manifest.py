"""The parts of semantic_manifest.json that say what a metric reads. They need no MetricFlow."""

from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr

from config.errors import SetupError
from tools.sql.dbt.artifacts import read_artifact, validated
from tools.sql.dbt.manifest import Address
from tools.sql.dbt.metrics.compiler import Compiler


def _templates(written: Any) -> Any:
    """dbt 1.6 wrote one filter, and later versions write a list."""
    if isinstance(written, dict):
        return [each.get("where_sql_template") for each in written.get("where_filters", [written])]
    return [written] if isinstance(written, str) else written


Filters = Annotated[list[str], BeforeValidator(_templates)]
Name = Annotated[str, AfterValidator(str.lower)]


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Element(_Part):
    """A dimension or an entity."""

    name: Name
    type: Name = ""
    expr: str = ""

    @property
    def sql(self) -> str:
        return self.expr or self.name


class NonAdditive(_Part):
    """A measure such as a balance is taken at one moment of this dimension."""

    name: Name
    window_groupings: list[Name] = []


class Measure(Element):
    """An aggregate of a semantic model's rows."""

    agg: Name
    agg_time_dimension: Name = ""
    non_additive_dimension: NonAdditive | None = None


class NodeRelation(_Part):
    """The table of a semantic model."""

    alias: str
    schema_name: str
    database: str = ""

    @property
    def address(self) -> Address:
        return Address(self.database, self.schema_name, self.alias)


class SemanticModel(_Part):
    """A table, with the entities by which it joins, its dimensions and its measures."""

    name: Name
    node_relation: NodeRelation
    defaults: dict[str, Name] = {}
    primary_entity: Name = ""
    entities: list[Element] = []
    dimensions: list[Element] = []
    measures: list[Measure] = []

    def time_dimension(self, measure: Measure) -> str:
        return measure.agg_time_dimension or self.defaults.get("agg_time_dimension", "")


class Input(_Part):
    """A measure or a metric that a metric is computed from."""

    name: Name
    filter: Filters = []
    alias: str = ""
    offset_window: Any = None
    offset_to_grain: Any = None
    fill_nulls_with: int | None = None

    @property
    def is_offset(self) -> bool:
        return bool(self.offset_window or self.offset_to_grain)


class _Conversion(_Part):
    base_measure: Input | None = None
    conversion_measure: Input | None = None
    base_metric: Input | None = None
    conversion_metric: Input | None = None


class _Cumulative(_Part):
    metric: Input | None = None


class _Parameters(_Part):
    measure: Input | None = None
    numerator: Input | None = None
    denominator: Input | None = None
    metrics: list[Input] = []
    expr: str = ""
    conversion_type_params: _Conversion = _Conversion()
    cumulative_type_params: _Cumulative = _Cumulative()
    metric_aggregation_params: dict[str, Any] = {}  # the newer way, which has no measures
    fill_nulls_with: int | None = None
    is_private: bool = False


class _Config(_Part):
    meta: dict[str, Any] = {}


class Metric(_Part):
    """A metric as dbt defines it."""

    name: Name
    type: Name
    label: str = ""
    description: str = ""
    filter: Filters = []
    type_params: _Parameters
    config: _Config = _Config()

    @property
    def measures(self) -> list[Input]:
        own, conversion = self.type_params, self.type_params.conversion_type_params
        named = (own.measure, conversion.base_measure, conversion.conversion_measure)
        return list(filter(None, named))

    @property
    def inputs(self) -> list[Input]:
        """The metrics that it is computed from."""
        own, conversion = self.type_params, self.type_params.conversion_type_params
        named = (own.numerator, own.denominator, *own.metrics, own.cumulative_type_params.metric)
        return list(filter(None, (*named, conversion.base_metric, conversion.conversion_metric)))


class _TimeSpine(_Part):
    node_relation: NodeRelation
    custom_granularities: list[Element] = []


class _Project(_Part):
    time_spines: list[_TimeSpine] = []


Aggregate = tuple[SemanticModel, Measure, Input]


class SemanticManifest(_Part):
    """A semantic manifest. Once read, each metric comes after those it is computed from."""

    semantic_models: list[SemanticModel]
    metrics: list[Metric] = []
    project_configuration: _Project = Field(default_factory=_Project)
    _content: dict[str, Any] = PrivateAttr(default_factory=dict)

    @cached_property
    def compiler(self) -> Compiler:
        return Compiler(self._content)

    @cached_property
    def by_name(self) -> dict[str, Metric]:
        return {metric.name: metric for metric in self.metrics}

    @cached_property
    def _measures(self) -> dict[str, tuple[SemanticModel, Measure]]:
        return {
            each.name: (model, each) for model in self.semantic_models for each in model.measures
        }

    def aggregates(self, metric: Metric) -> list[Aggregate]:
        """What the metric itself aggregates. Raises KeyError for what the manifest lacks."""
        own = metric.type_params
        if metric.measures or not (fields := own.metric_aggregation_params):
            return [(*self._measures[each.name], each) for each in metric.measures]
        model = {each.name: each for each in self.semantic_models}[fields["semantic_model"].lower()]
        measure = validated(Measure, fields | {"name": metric.name, "expr": own.expr}, metric.name)
        return [(model, measure, Input(name=metric.name, fill_nulls_with=own.fill_nulls_with))]


def read_semantic_manifest(path: Path) -> SemanticManifest:
    """Raises SetupError."""
    content = read_artifact(path)
    manifest = validated(SemanticManifest, content, "")
    manifest._content = content
    needs = {each.name: [one.name for one in each.inputs] for each in manifest.metrics}
    try:
        order = TopologicalSorter(needs).static_order()
        manifest.metrics = [manifest.by_name[name] for name in order]
        for metric in manifest.metrics:
            manifest.aggregates(metric)
    except KeyError as error:
        raise SetupError(f"a metric uses {error}, which it does not define") from None
    except CycleError as error:
        raise SetupError(f"the metric {error.args[1][0]} is computed from itself") from None
    return manifest
