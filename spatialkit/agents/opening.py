"""From the description of an agent to the agent itself."""

from dataclasses import dataclass, replace
from typing import Any

from spatialkit.agents.callables import CallableAgent, CallableSpec
from spatialkit.agents.local.spec import LocalSpec
from spatialkit.agents.models.spec import ModelSpec
from spatialkit.agents.spec import AgentSpec, ScriptedSpec
from spatialkit.core.agent import Agent, Baseline, OnLoss
from spatialkit.core.episode import Header
from spatialkit.core.messages import Reply, Request


@dataclass(frozen=True)
class ScriptedAgent(Agent):
    """A suite's baseline behind the same interface as a model, with the seed that its replies follow from."""

    baseline: Baseline
    seed: int = 0
    repeat: int = 0

    def in_episode(self, header: Header) -> Agent:
        return replace(self, seed=header.seed, repeat=header.repeat)

    async def reply(self, request: Request, lost: OnLoss | None = None) -> Reply:
        return Reply(self.baseline.reply(request, self.seed, self.repeat))


def open_agent(spec: AgentSpec[Any]) -> Agent:
    """The agent that a description stands for, without its method. Slow imports wait until now."""
    if isinstance(spec, ScriptedSpec):
        return ScriptedAgent(spec.baseline)
    if isinstance(spec, CallableSpec):
        return CallableAgent(spec)
    if isinstance(spec, LocalSpec):
        from spatialkit.agents.local.agent import LocalAgent

        return LocalAgent(spec)
    from spatialkit.agents.models.agent import ModelAgent

    assert isinstance(spec, ModelSpec)
    return ModelAgent(spec)
