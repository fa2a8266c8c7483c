"""The conditions of a pipeline's stages, tried on its newest items."""

from dataclasses import dataclass, field

from reviews.core.specs import PipelineSpec, StageSpec
from reviews.engine.workflow.stages import judge
from reviews.models import Item, Pipeline

ITEMS = 50
EXAMPLES = 3


@dataclass
class Tried:
    stage: StageSpec
    total: int = 0
    applies: int = 0
    doubts: list[str] = field(default_factory=list)
    examples: list[Item] = field(default_factory=list)


def try_conditions(pipeline: Pipeline, spec: PipelineSpec) -> list[Tried]:
    results = [Tried(stage) for stage in spec.stages if stage.when]
    items = pipeline.items.exclude(shown=None).select_related("shown").defer("shown__trace").order_by("-id")[:ITEMS]
    for item in items.iterator(5) if results else ():
        assert item.shown
        for result in results:
            verdict = judge(result.stage, item, item.shown.content)
            result.total += 1
            result.applies += verdict.applies
            if verdict.doubt:
                result.doubts.append(verdict.doubt)
            elif verdict.applies and len(result.examples) < EXAMPLES:
                result.examples.append(item)
    return results
