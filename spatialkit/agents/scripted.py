"""A suite's scripted agent, behind the same interface as a model."""

from dataclasses import dataclass, replace

from spatialkit.core.agent import Agent, Baseline
from spatialkit.core.episode import Header
from spatialkit.core.messages import Reply, Request


@dataclass(frozen=True)
class ScriptedAgent(Agent):
    """A baseline, with the seed and the repeat that its replies follow from."""

    baseline: Baseline
    seed: int = 0
    repeat: int = 0

    def in_episode(self, header: Header) -> Agent:
        return replace(self, seed=header.seed, repeat=header.repeat)

    async def reply(self, request: Request) -> Reply:
        return Reply(self.baseline.reply(request, self.seed, self.repeat))
